"""What a search for splits returns, and what a growing method provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from xlmine.models.trees.criteria import TIE
from xlmine.models.trees.frontier import Batch, Frontier

UNDECIDED = -1
"""In place of the branch for blanks: they go where they fit best, once the other rows are divided."""


class Listing(NamedTuple):
    """The branch that each cell takes."""

    segment: np.ndarray
    code: np.ndarray
    branch: np.ndarray


NOTHING_LISTED = Listing(*np.empty((3, 0), np.intp))


def joined(listings: list[Listing]) -> Listing:
    return Listing(*map(np.concatenate, zip(NOTHING_LISTED, *listings, strict=True)))


@dataclass(eq=False)
class BestSplits:
    """The best split of each segment."""

    gain: np.ndarray
    """Rows x the fall in impurity; -inf where no split is allowed."""
    score: np.ndarray
    """What the method compares inputs by."""
    cut: np.ndarray
    """The highest code of the first of two branches; -1 where `listing` gives the branches."""
    blank: np.ndarray
    """The branch for blanks, or `UNDECIDED`."""
    listing: Listing = NOTHING_LISTED

    @classmethod
    def nothing(cls, count: int) -> Self:
        return cls(np.full(count, -np.inf), np.full(count, -np.inf), np.full(count, -1), np.full(count, UNDECIDED))

    @classmethod
    def listed(cls, gain: np.ndarray, score: np.ndarray, listing: Listing) -> Self:
        blank, own = np.full(len(gain), UNDECIDED), listing.code == 0
        blank[listing.segment[own]] = listing.branch[own]
        return cls(gain, score, np.full(len(gain), -1), blank, listing)


class Method(ABC):
    """How one family of trees finds and chooses splits."""

    bounded: ClassVar[bool] = False
    """An input's score is at most its gain, and the highest score wins, so hopeless inputs need no exact search."""

    natural_leaf: ClassVar[int] = 1
    """The smallest leaf that the method was designed for."""

    min_leaf: float
    bins: int | None = None
    """How many bins numbers are first put in, if any."""

    @abstractmethod
    def search(self, batch: Batch, floor: np.ndarray) -> BestSplits:
        """The best splits. One that cannot reach its segment's `floor` need not be the very best."""

    def eligible(self, frontier: Frontier, gains: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The scores (inputs x nodes), with -inf for each input that may not be chosen."""
        return scores


def winners(gain: np.ndarray, segment: np.ndarray, rank: np.ndarray, count: int) -> np.ndarray:
    """The candidate of highest gain, and then lowest rank, in each of the `count` segments that has one.

    The three arrays have an item per candidate, and the result is positions in them.
    """
    best = np.full(count, np.finfo(float).min)
    np.maximum.at(best, segment, gain)
    tied = np.flatnonzero(gain >= best[segment] - TIE)
    tied = tied[np.lexsort((rank[tied], segment[tied]))]
    return tied[np.diff(segment[tied], prepend=-1) > 0]
