"""How the target differs between the groups of one input: which have a higher or lower rate or amount."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlmine.data.columns import BLANK, Column
from xlmine.data.rows import Examples
from xlmine.prepare.binning import fit_bins
from xlmine.stats.information import contingency

_MOST_RANGES, _ROWS_PER_RANGE = 4, 15
_LEAST_ROWS, _LEAST_SHARE = 3, 0.01
"""A smaller group is left out."""
_STEADY = 0.8
"""The correlation between the ranges' order and their outcomes from which the target is said to rise or fall."""
_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Contrast:
    """An outcome is a class's share of the rows or, where the target is an amount, its average."""

    column: Column
    labels: list[str]
    """The groups: ranges of about equal size or categories, and then blanks."""
    counts: np.ndarray
    outcomes: np.ndarray
    """Groups x outcomes."""
    usual: np.ndarray
    spread: np.ndarray
    """Each outcome's mean and standard deviation in all rows."""
    rows: int

    @cached_property
    def surprise(self) -> np.ndarray:
        """Groups x outcomes: the distance from `usual`, in standard errors."""
        # A group is part of the rows that it is compared with, so a large one differs less by luck.
        luck = np.sqrt(np.maximum(1 - self.counts / self.rows, 1e-9) / self.counts)[:, None] * self.spread
        return (self.outcomes - self.usual) / np.where(luck > 0, luck, np.inf)

    def beyond_luck(self, tried: int = 1) -> bool:
        """Some group stands out by more than the best of so many would by luck, among `tried` such inputs."""
        chances = tried * len(self.labels) * max(len(self.usual) - 1, 1)  # The last class follows from the others.
        return bool(np.abs(self.surprise).max() > np.sqrt(2 * np.log(max(chances, 2))) + 0.7)

    def trend(self, outcome: int) -> int:
        """1 if the outcome rises with the input, -1 if it falls, and 0 if neither or if there are only two groups."""
        values = self.outcomes[: len(self.labels) - (self.labels[-1] == BLANK), outcome]
        if self.column.kind == "categorical" or len(values) < 3 or not np.ptp(values):
            return 0
        correlation = np.corrcoef(np.arange(len(values)), values / np.abs(values).max())[0, 1]
        return int(np.sign(correlation)) if abs(correlation) >= _STEADY else 0

    def most_telling(self, outcome: int | None, most: int) -> list[int]:
        """The groups that stand out most in this outcome (None: upwards in any), in the order to show them."""
        if self.column.is_numeric:  # Its ranges are few, and one left out would be missed.
            return list(range(len(self.labels)))
        if outcome is None:
            ranked = np.argsort(-self.surprise.max(axis=1), kind="stable")
            return ranked[:most].tolist() if self.column.kind == "categorical" else sorted(ranked[:most].tolist())
        ranked = np.argsort(-self.surprise[:, outcome], kind="stable").tolist()
        chosen = ranked if len(ranked) <= most else ranked[: most - most // 2] + ranked[-(most // 2) :]
        if self.column.kind == "categorical":
            return sorted(chosen, key=lambda group: -self.outcomes[group, outcome])
        return sorted(chosen)


def contrast(examples: Examples, name: str) -> Contrast:
    """Of the input with this name."""
    index, y = examples.rows.names.index(name), examples.y
    column, values = examples.rows.columns[index], examples.rows.values[index]
    labels, groups = _ranges(column, values) if column.is_numeric else (list(column.levels), values)
    labels, groups = [*labels, BLANK], np.where(groups < 0, len(labels), groups)
    counts = np.bincount(groups, minlength=len(labels))
    if examples.classes:
        totals, usual = contingency(groups, y, len(labels), len(examples.classes)), examples.class_counts() / len(y)
        spread = np.sqrt(usual * (1 - usual))
    else:
        totals, usual, spread = np.bincount(groups, y, len(labels))[:, None], np.array([y.mean()]), np.array([y.std()])
    second_largest = max(np.sort(counts)[-2:][0], 1)
    kept = np.flatnonzero(counts >= min(max(_LEAST_ROWS, _LEAST_SHARE * len(y)), second_largest))
    outcomes = totals[kept] / counts[kept, None]
    return Contrast(column, [labels[k] for k in kept], counts[kept], outcomes, usual, spread, len(y))


def _ranges(column: Column, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Labels made of values that occur, and each row's range (-1 for a blank)."""
    count = int(np.clip(len(values) // _ROWS_PER_RANGE, 2, _MOST_RANGES))
    bins = fit_bins(column, values, count, "equal-frequency")
    groups, labels = bins.codes(values), []
    for group in range(len(bins)):
        inside = values[groups == group]
        ends = dict.fromkeys(_brief(column, end) for end in (inside.min(), inside.max())) if len(inside) else {}
        labels.append(" to ".join(ends))
    return labels, groups


def _brief(column: Column, value: float) -> str:
    if column.kind == "date" or column.whole or abs(value) >= 10**_DIGITS:
        return column.show(value)
    return column.show(float(f"{value:.{_DIGITS}g}"))
