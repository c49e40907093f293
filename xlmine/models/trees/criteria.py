"""How well a group of rows agrees on the target.

Growers hold *tallies* with the class first: each class's rows or, for a numeric target, the rows and their sum.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xlmine.stats.information import x_log_x

TIE = 1e-9
"""Gains closer than this are equal, and the earlier candidate wins."""


@dataclass(frozen=True)
class Criterion:
    """A split's gain, its rows x its fall in impurity, is its branches' merits less their parent's."""

    term: Callable[[np.ndarray], np.ndarray]
    combine: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """The merit, from the sum of the classes' terms and the number of rows."""
    numeric: bool = False

    def size(self, tallies: np.ndarray) -> np.ndarray:
        return tallies[0] if self.numeric else tallies.sum(axis=0)

    def merit(self, tallies: np.ndarray, size: np.ndarray | None = None) -> np.ndarray:
        terms = self.term(tallies[1]) if self.numeric else self.term(tallies).sum(axis=0)
        return self.combine(terms, self.size(tallies) if size is None else size)


def _per_row(squares: np.ndarray, size: np.ndarray) -> np.ndarray:
    return squares / np.maximum(size, TIE)


GINI = Criterion(np.square, _per_row)
ENTROPY = Criterion(x_log_x, lambda terms, size: terms - x_log_x(size))
VARIANCE = Criterion(np.square, _per_row, numeric=True)
