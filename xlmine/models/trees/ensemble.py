"""Many trees that vote: a random forest, or boosted trees."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.contract import Loading, Part, Predictor
from xlmine.models.trees.summing import TreeSum
from xlmine.models.trees.tree import Tree
from xlmine.notices import Notice, Remedy

MAX_CHARACTERS = 16_000_000
"""The longest that the trees may be when saved, which leaves room for the rest of a model."""


@dataclass(frozen=True, eq=False, repr=False)
class TreeEnsemble(Predictor):
    """Predicts the sum over its trees of weight x the tree's prediction."""

    kind = "trees"
    shows = frozenset({Part.TREES})

    trees: tuple[Tree, ...]
    weights: np.ndarray
    """One per tree, summing to 1."""
    remarks: tuple[Notice, ...] = ()
    """The `notes` of a new fit, which are not saved."""

    @property
    def n_leaves(self) -> int:
        return sum(tree.n_leaves for tree in self.trees)

    def predict(self, rows: Rows) -> np.ndarray:
        return self._sum.of(rows)

    def used(self, count: int) -> list[int]:
        return sorted({index for tree in self.trees for index in tree.used(count)})

    def narrowed(self, kept: list[int]) -> Self:
        return replace(self, trees=tuple(tree.narrowed(kept) for tree in self.trees))

    def contributions(self, rows: Rows, toward: np.ndarray) -> np.ndarray:
        return self._sum.contributions(rows, toward)

    def importance(self) -> np.ndarray:
        gained = self.weights @ np.array([tree.importance() for tree in self.trees])
        return gained / (gained.sum() or 1.0)

    def notes(self) -> list[Notice]:
        return list(self.remarks)

    def size(self) -> str:
        return f"{len(self.trees):,} trees, {self.n_leaves:,} leaves" if self.trees[1:] else self.trees[0].size()

    def check(self, loading: Loading) -> None:
        saved.shaped(self.weights, [len(self.trees)], 0, 1)
        saved.require(abs(self.weights.sum() - 1) < 1e-6, "the trees' weights do not sum to 1")

    def to_dict(self) -> saved.Json:
        return {"kind": self.kind, "trees": [tree.to_dict() for tree in self.trees], "weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading) -> Self:
        trees = tuple(Tree.from_dict(tree, loading) for tree in saved.read(list, data["trees"]))
        return cls(trees, saved.read(saved.Floats, data["weights"]))

    @cached_property
    def _sum(self) -> TreeSum:
        return TreeSum(
            self.trees, [weight * tree.values for tree, weight in zip(self.trees, self.weights, strict=True)]
        )


def within_size(trees: Iterable[Tree], votes: Iterable[float], remarks: list[Notice]) -> TreeEnsemble:
    """An ensemble of as many of the trees as a saved model has room for."""
    kept: list[Tree] = []
    weights, length = [], 0
    for tree, vote in zip(trees, votes, strict=False):
        length += len(json.dumps(tree.to_dict(), separators=(",", ":")))
        if kept and length > MAX_CHARACTERS:
            sentence = f"Only {len(kept):,} trees fit in a stored model."
            remedy = Remedy("raise the option min_leaf to make room for more", "options")
            remarks = [*remarks, Notice("trees-dropped", sentence, remedy)]
            break
        kept.append(tree)
        weights.append(vote)
    return TreeEnsemble(tuple(kept), np.array(weights) / sum(weights), tuple(remarks))
