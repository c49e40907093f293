"""Many trees that vote: a random forest, or boosted trees."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.contract import Loading, Predictor
from xlmine.models.trees.routing import Router
from xlmine.models.trees.tree import Tree

MAX_CHARACTERS = 16_000_000
"""The longest that the trees may be when saved, which leaves room for the rest of a model."""


@dataclass(frozen=True, eq=False, repr=False)
class TreeEnsemble(Predictor):
    """Predicts the sum over its trees of weight x the tree's prediction."""

    kind = "trees"

    trees: tuple[Tree, ...]
    weights: np.ndarray
    """One per tree, summing to 1."""
    remarks: tuple[str, ...] = ()
    """The `notes` of a new fit, which are not saved."""

    @property
    def n_leaves(self) -> int:
        return sum(tree.n_leaves for tree in self.trees)

    def predict(self, rows: Rows) -> np.ndarray:
        predicted = np.empty((len(rows), self._votes.shape[1]))
        for part, leaves in self._router.leaves(rows):
            predicted[part] = self._votes[leaves].sum(axis=0)
        return predicted

    def importance(self) -> np.ndarray:
        gained = self.weights @ np.array([tree.importance() for tree in self.trees])
        return gained / (gained.sum() or 1.0)

    def notes(self) -> list[str]:
        return list(self.remarks)

    def size(self) -> str:
        return f"{len(self.trees):,} trees, {self.n_leaves:,} leaves" if self.trees[1:] else self.trees[0].size()

    def to_dict(self) -> saved.Json:
        return {"trees": [tree.to_dict() for tree in self.trees], "weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading) -> Self:
        trees = tuple(Tree.from_dict(saved.typed(tree, dict), loading) for tree in saved.typed(data["trees"], list))
        weights = saved.floats(data["weights"], [len(trees)], 0, 1)
        saved.require(abs(weights.sum() - 1) < 1e-6, "the trees' weights do not sum to 1")
        return cls(trees, weights)

    @cached_property
    def _router(self) -> Router:
        return Router([tree.splits for tree in self.trees])

    @cached_property
    def _votes(self) -> np.ndarray:
        return np.concatenate([weight * tree.values for tree, weight in zip(self.trees, self.weights, strict=True)])


def within_size(trees: Iterable[Tree], votes: Iterable[float], remarks: list[str]) -> TreeEnsemble:
    """An ensemble of as many of the trees as a saved model has room for."""
    kept: list[Tree] = []
    weights, length = [], 0
    for tree, vote in zip(trees, votes, strict=False):
        length += len(json.dumps(tree.to_dict(), separators=(",", ":")))
        if kept and length > MAX_CHARACTERS:
            remarks = [
                *remarks,
                f"Only {len(kept):,} trees fit in a stored model. Raise min_leaf to make room for more.",
            ]
            break
        kept.append(tree)
        weights.append(vote)
    return TreeEnsemble(tuple(kept), np.array(weights) / sum(weights), tuple(remarks))
