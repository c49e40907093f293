"""Inputs that give the answer away, which usually means that they were filled in after it was known."""

import math
from typing import NamedTuple

import numpy as np

from xlmine.data.columns import Column
from xlmine.data.rows import Examples
from xlmine.errors import fold
from xlmine.stats.information import contingency

_LEAST_MISTAKES = 5
"""With fewer rows than this outside the largest class, any input may fit by luck."""
_LUCK = math.log(1e-9)
_BINS = 64
_LEAST_AMOUNTS = 20
_EXPLAINED = 0.95
"""An input that alone explains this share of an amount's variation is suspect."""
_PLACEHOLDERS = {"-", "--", "n/a", "na", "n.a.", "none", "null", "nil", "not applicable"}
"""What people type for a blank."""


class Leak(NamedTuple):
    how: str
    """The way in which the input tells the target: "it is filled only where ..."."""
    certain: bool = False
    """It is filled for nearly all of one outcome and nearly none of the rest. Any other leak may be a true rule."""
    header: str = ""
    """The table's column to leave out, where the input was made from others."""


def leak(examples: Examples, index: int, states: np.ndarray) -> Leak | None:
    """Whether input `index` tells the target suspiciously well. `states` numbers its values in order."""
    column = examples.rows.columns[index]
    if not column.is_numeric:
        typed = [code for code, level in enumerate(column.levels) if fold(level) in _PLACEHOLDERS]
        # Beside a single other value, "None" is one of two answers, and not the lack of one.
        blanks = [-1, *typed] if len(column.levels) > 2 else [-1]
        # Likewise a box that is not ticked is an answer where there are several to choose among.
        if sum(each.blank_code >= 0 for each in examples.rows.columns) == 1:
            blanks.append(column.blank_code)
        states = np.where(np.isin(states, blanks), -1, states)
    if not examples.classes:
        return _of_amount(examples, index, states)
    counts = examples.class_counts()
    mistakes = len(examples) - counts.max()
    if mistakes < _LEAST_MISTAKES:
        return None
    allowed = mistakes * (0.1 if len(counts) == 2 else 0.05)
    table = contingency(states + 1, examples.y, int(states.max()) + 2, len(counts))
    if told := _by_blank(examples, table[0], counts - table[0]):
        return told
    wrong = _left_out_mistakes(table)
    if examples.rows.columns[index].is_numeric:
        wrong = min(wrong, _left_out_mistakes(_binned(table)), _mistakes_of_best_cut(table))
    if wrong > allowed:
        return None
    return Leak(f'it alone predicts "{examples.target.name}" in {_share(1 - wrong / len(examples))} of rows')


def _of_amount(examples: Examples, index: int, states: np.ndarray) -> Leak | None:
    y, target, known = examples.y, examples.target, states >= 0
    amounts, place, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(y) < _LEAST_AMOUNTS or len(y) - counts.max() < _LEAST_MISTAKES:
        return None
    if counts.max() >= len(y) / 10:
        # A column that is filled in only when there was a sale, say.
        usual = target.show(amounts[counts.argmax()])
        sides = Examples(
            examples.rows, Column(target.name, "categorical", (usual, f"not {usual}")), place != counts.argmax()
        )
        blank, filled = (np.bincount(sides.y[part], minlength=2) for part in (~known, known))
        if told := _by_blank(sides, blank, filled):
            return told
    explained = _left_out_explained(states + 1, y)
    if examples.rows.columns[index].is_numeric and known.sum() >= max(_LEAST_AMOUNTS, len(y) / 2):
        values = examples.rows.values[index][known]
        explained = max(explained, _squared_correlation(values / (np.abs(values).max() or 1), y[known]))
        ranks = (np.cumsum(counts) - counts / 2)[place[known]]
        tally = np.bincount(states[known])
        if (
            explained < _EXPLAINED
            and _squared_correlation((np.cumsum(tally) - tally / 2)[states[known]], ranks) >= 0.98
        ):
            return Leak(f'it alone puts the rows in almost exactly the order of "{target.name}"')
    if explained < _EXPLAINED:
        return None
    return Leak(f'it alone explains {_share(round(explained, 9))} of the variation in "{target.name}"')


def _left_out_explained(states: np.ndarray, y: np.ndarray) -> float:
    """The R-squared of giving each row the mean of the other rows of its state, if most rows have any."""
    shared = np.bincount(states)[states] > 1
    if shared.mean() < 0.8 or not np.ptp(y[shared]):
        return 0.0
    states, y = states[shared], y[shared]
    centred = y - y.mean()
    others = (np.bincount(states, centred)[states] - centred) / (np.bincount(states)[states] - 1)
    return float(1 - np.square(centred - others).sum() / (centred @ centred))


def _squared_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1] ** 2) if first.std() and second.std() else 0.0


def _by_blank(examples: Examples, blank: np.ndarray, filled: np.ndarray) -> Leak | None:
    counts, size, target = blank + filled, len(examples), examples.target.name
    for side, word in ((filled, "filled"), (blank, "blank")):
        code, rows = int(side.argmax()), int(side.sum())
        if not 0 < rows < size:
            return None
        where = f'"{target}" is "{examples.classes[code]}"'
        wrong = rows - side[code] + counts[code] - side[code]
        rarer = min(counts[code], size - counts[code])
        if rarer >= _LEAST_MISTAKES and wrong <= 0.1 * rarer:
            holds = _share(1 - wrong / size)
            # Among many classes, one may simply never have had something measured.
            certain = word == "filled"
            return Leak(f"it is {word} where {where} and not elsewhere, which holds in {holds} of rows", certain)
        telling = rows < size / 2 if word == "filled" else rows >= counts[code] / 2
        if side[code] == rows and telling and rows * math.log(counts[code] / size) < _LUCK:
            return Leak(f"it is {word} only where {where}")
    return None


def _left_out_mistakes(table: np.ndarray) -> int:
    """Mistakes made by giving each row the commonest class among the other rows of its state."""
    largest = table.sum(axis=0).argmax()
    second, first = np.sort(table, axis=1)[:, -2:].T
    alone = table.sum(axis=1) == 1
    return int(table.sum() - first[first - 1 > second].sum() - table[alone, largest].sum())


def _binned(table: np.ndarray) -> np.ndarray:
    before = np.cumsum(table[1:].sum(axis=1)) * _BINS // table.sum()
    starts = np.flatnonzero(np.diff(before, prepend=-1)) + 1
    return np.add.reduceat(table, [0, *starts])


def _mistakes_of_best_cut(table: np.ndarray) -> int:
    below = np.cumsum(table[1:], axis=0)
    right = below.max(axis=1) + (table[1:].sum(axis=0) - below).max(axis=1)
    return int(table.sum() - table[0].max() - right.max(initial=0))


def _share(share: float) -> str:
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"
