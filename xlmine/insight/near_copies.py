"""Inputs that say nearly the same thing: numbers that rise and fall together, and columns that group the rows alike."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlmine.data.rows import Rows
from xlmine.stats.information import entropy

_ROWS = 2_000
_MOST_PARTNERS = 5
_STANDING_OUT = 10
_SAME_CODES = 0.95


def states_of(rows: Rows, index: int) -> np.ndarray:
    """Each value's place among the column's distinct values, or -1 for a blank."""
    if not rows.columns[index].is_numeric:
        return rows.values[index]
    return np.where(rows.blank(index), -1, np.unique(rows.values[index], return_inverse=True)[1])


def near_copies(rows: Rows, correlation: float, shared: float) -> Iterator[tuple[int, int]]:
    """For each column that nearly repeats an earlier one: its position, and that one's.

    Numbers and two-valued columns do so from this rank `correlation`, and others from this `shared` part of their
    information.
    """
    rows = rows.take(np.random.default_rng(0).permutation(len(rows))[:_ROWS])
    states = [states_of(rows, index) for index in range(len(rows.columns))]
    graded = [index for index, column in enumerate(rows.columns) if column.is_numeric or len(column.levels) == 2]
    together = np.zeros((len(states), len(states)), bool)
    together[np.ix_(graded, graded)] = _likeness([states[index] for index in graded]) >= correlation
    # Two columns that group the rows alike agree on which pairs of rows match. That is quick to try for all columns.
    others = np.concatenate(
        [np.roll(np.arange(len(rows)), shift) for shift in range(1, 1 + min(_ROWS // len(rows), 10))]
    )
    suspect = _likeness([np.resize(each, len(others)) == each[others] for each in states]) >= shared
    for index in range(len(states)):
        for first in np.flatnonzero(together[index, :index] | suspect[index, :index])[:_MOST_PARTNERS]:
            # Two quantities, such as engine size and power, may follow from each other and yet have separate effects.
            least = _SAME_CODES if rows.columns[index].is_numeric and rows.columns[first].is_numeric else shared
            if together[index, first] or _shared_information(states[index], states[first]) >= least:
                yield index, int(first)
                break


def _shared_information(first: np.ndarray, second: np.ndarray) -> float:
    both = (first.astype(np.int64) + 1) * (int(second.max()) + 2) + second
    *apart, joint = (entropy(np.unique(states, return_counts=True)[1]) for states in (first, second, both))
    return float((sum(apart) - joint) / joint)


def _likeness(series: Sequence[np.ndarray]) -> np.ndarray:
    """The size of each pair's correlation; 0 where too few values stand out from the rest to tell."""
    likeness = np.zeros((len(series), len(series)), np.float32)
    varied = [i for i, each in enumerate(series) if len(each) - np.bincount(each + 1).max() >= _STANDING_OUT]
    if varied:
        matrix = np.array([series[index] for index in varied], np.float32)
        matrix -= matrix.mean(axis=1, keepdims=True)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        likeness[np.ix_(varied, varied)] = np.abs(matrix @ matrix.T)
    return likeness
