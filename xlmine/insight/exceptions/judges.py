"""One column, predicted from the others by extremely randomised trees, each row by those that have not seen it.

The trees are scikit-learn's. They are never stored, and a table needs hundreds, which compiled code grows in seconds.
"""

from functools import cached_property

import numpy as np
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from xlmine import progress
from xlmine.data.rows import Rows
from xlmine.insight.exceptions.misses import misses_for

_VOTES = 20
"""How many trees judge each row."""
_MOST_LEARNED = 3_000
"""The rows that one tree learns from."""
_SMALL_TABLE = 400


class Ranks:
    """Turns values into their place in the column, from 0 to 1, so that a wild one cannot stretch a random cut."""

    def __init__(self, rows: Rows) -> None:
        self._ordered = [np.sort(values[~rows.blank(index)]) for index, values in enumerate(rows.values)]

    def of(self, rows: Rows) -> np.ndarray:
        """Rows x columns. A blank stands a little below the lowest."""
        matrix = np.empty((len(rows), len(rows.columns)), np.float32)
        for index, (ordered, values) in enumerate(zip(self._ordered, rows.values, strict=True)):
            middle = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
            matrix[:, index] = np.where(rows.blank(index), -0.2, middle / max(len(ordered), 1))
        return matrix


class Judge:
    def __init__(self, rows: Rows, ranks: np.ndarray, index: int, seed: int) -> None:
        """`index` is the position of the column to judge, and `ranks` is the rows' matrix from `Ranks`."""
        self.index = index
        self._others = [other for other in range(len(rows.columns)) if other != index]
        self._misses = misses = misses_for(rows.columns[index], rows.values[index])
        self._trees: list[tuple[ExtraTreeClassifier | ExtraTreeRegressor, np.ndarray]] = []
        """Each with the rows that it has not seen and may judge, as a mask packed into bits."""
        if self._others:
            self._grow(ranks[:, self._others], np.random.default_rng(seed))
        predicted = self._predict(ranks, np.arange(len(rows)))
        misses.learn(predicted)
        self.expected = misses.expected(predicted)
        self.surprises = misses.surprises(rows.values[index], predicted)
        self.wild = misses.wild
        """These three have an entry for every row. A wild value is odd for its column, whatever its row says."""

    def rejudge(self, changed: Rows, ranks: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The surprises in changed copies of the table's rows at these `positions`."""
        return self._misses.surprises(changed.values[self.index], self._predict(ranks, positions))

    @cached_property
    def clues(self) -> list[int]:
        """The one or two columns that say most about this one."""
        if not self._trees:
            return []
        total = np.sum([tree.feature_importances_ for tree, _ in self._trees], axis=0)
        return [self._others[at] for at in np.argsort(-total)[:2] if total[at] > total.max() / 4]

    def _grow(self, inputs: np.ndarray, random: np.random.Generator) -> None:
        """For each vote, the rows are dealt into folds afresh, and a tree learns from all folds but one."""
        misses, count = self._misses, len(inputs)
        kind = ExtraTreeRegressor if misses.is_amount else ExtraTreeClassifier
        folds, leaf = (4, 1) if count < _SMALL_TABLE else (2, 3)
        for vote in range(_VOTES):
            progress.report("Growing trees", vote / _VOTES)
            shuffled = random.permutation(np.flatnonzero(misses.teaches))
            fold_of = random.integers(folds, size=count)
            fold_of[shuffled] = np.arange(len(shuffled)) % folds
            for fold in range(folds):
                taught = shuffled[fold_of[shuffled] != fold][:_MOST_LEARNED]
                tree = kind(min_samples_leaf=leaf, max_features=None, random_state=int(random.integers(2**31)))
                self._trees.append((tree.fit(inputs[taught], misses.y[taught]), np.packbits(fold_of == fold)))

    def _predict(self, ranks: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Rows x categories, or rows x 1 for amounts."""
        if not self._trees:
            return np.tile(self._misses.average, (len(ranks), 1))
        inputs, votes = ranks[:, self._others], np.zeros((len(ranks), len(self._misses.average)))
        for tree, unseen in self._trees:
            progress.checkpoint()
            if not len(chosen := np.flatnonzero(np.unpackbits(unseen)[positions])):
                continue
            if self._misses.is_amount:
                votes[chosen, 0] += tree.predict(inputs[chosen], check_input=False)
            else:
                votes[np.ix_(chosen, tree.classes_)] += tree.predict_proba(inputs[chosen], check_input=False)
        return votes / _VOTES
