"""Scores that add up one effect per input: what logistic regression and the linear SVM both are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.contract import Loading
from xlmine.prepare.design import LARGEST, Design, OneHot, Scaled

MAX_LEVELS = 1_000
"""Linear models train on a sparse matrix, so they can afford many categories."""


@dataclass(frozen=True, eq=False)
class Slope:
    """A number adds slope x (value - centre) to each score, or `blank`."""

    centre: float
    slope: np.ndarray
    blank: np.ndarray


@dataclass(frozen=True, eq=False)
class Lookup:
    """A category adds its row of `levels` to the scores; a blank or unknown one adds `blank`."""

    levels: np.ndarray
    blank: np.ndarray


@dataclass(frozen=True, eq=False)
class Linear:
    design: Design
    weights: np.ndarray
    """Matrix columns x scores."""
    intercepts: np.ndarray

    @cached_property
    def effects(self) -> list[Slope | Lookup]:
        """Per input, in its own units."""
        return [_effect(t, self.weights[span]) for t, span in zip(self.design.terms, self.design.spans, strict=True)]

    def scores(self, rows: Rows) -> np.ndarray:
        """Rows x scores, without building the matrix."""
        scores = np.tile(self.intercepts, (len(rows), 1))
        for term, span, values in zip(self.design.terms, self.design.spans, rows.values, strict=True):
            weights = self.weights[span]
            if isinstance(term, OneHot):
                scores += np.vstack([weights, term.blank @ weights]).take(term.codes(values), axis=0)
                continue
            scores += term.standard(values)[:, None] * weights[0]
            if term.flagged:
                scores[np.isnan(values)] += weights[1]
        return scores

    def to_dict(self) -> saved.Json:
        return {
            "design": self.design.to_list(),
            "weights": self.weights.tolist(),
            "intercepts": self.intercepts.tolist(),
        }

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading, scores: int) -> Self:
        design = Design.from_list(data["design"], loading.columns)
        return cls(
            design, read_weights(data["weights"], design.width, scores), read_weights(data["intercepts"], scores)
        )


def read_weights(value: object, *shape: int | None) -> np.ndarray:
    return saved.floats(value, shape, -LARGEST, LARGEST)


def _effect(term: Scaled | OneHot, weights: np.ndarray) -> Slope | Lookup:
    if isinstance(term, Scaled):
        return Slope(term.centre, weights[0] / term.scale, weights[1] if term.flagged else 0.0 * weights[0])
    blank = term.blank @ weights
    return Lookup(np.vstack([weights, blank])[term.slots], blank)
