"""Scores that add up one effect per input: what logistic regression and the linear SVM both are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.prepare.design import LARGEST, Design, OneHot, Scaled

MAX_LEVELS = 1_000
"""Linear models train on a sparse matrix, so they can afford many categories."""


@dataclass(frozen=True, eq=False)
class Slope:
    """A number, kept within any `limits`, adds slope x (value - centre) to each score. A blank adds `blank`."""

    centre: float
    slope: np.ndarray
    blank: np.ndarray
    limits: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class LevelEffects:
    """A category adds its row of `levels` to the scores; a blank adds `blank`, and a new category `new`."""

    levels: np.ndarray
    new: np.ndarray
    blank: np.ndarray


@dataclass(frozen=True, eq=False)
class Linear(saved.Tagged):
    tag, kind = "form", "linear"

    design: Design
    weights: saved.Floats
    """Matrix columns x scores."""
    intercepts: saved.Floats

    @cached_property
    def effects(self) -> list[Slope | LevelEffects]:
        """Per input, in its own units."""
        return [_effect(t, self.weights[span]) for t, span in zip(self.design.terms, self.design.spans, strict=True)]

    def scores(self, rows: Rows) -> np.ndarray:
        """Rows x scores, without building the matrix."""
        scores = np.tile(self.intercepts, (len(rows), 1))
        for term, span, values in zip(self.design.terms, self.design.spans, rows.values, strict=True):
            weights = self.weights[span]
            if isinstance(term, OneHot):
                scores += term.by_code(weights).take(values, axis=0)
                continue
            scores += term.standard(values)[:, None] * weights[0]
            if term.flagged:
                scores[np.isnan(values)] += weights[1]
        return scores

    def coefficient_count(self) -> int:
        """Per score, with the intercept, and without the category of each input that the others are compared with."""
        return 1 + self.design.width - sum(isinstance(term, OneHot) for term in self.design.terms)

    def check(self, scores: int) -> None:
        self.design.check()
        check_weights(self.weights, self.design.width, scores)
        check_weights(self.intercepts, scores)


def check_weights(weights: np.ndarray, *shape: int | None) -> None:
    saved.shaped(weights, shape, -LARGEST, LARGEST)


def _effect(term: Scaled | OneHot, weights: np.ndarray) -> Slope | LevelEffects:
    if isinstance(term, Scaled):
        blank = weights[1] if term.flagged else np.zeros_like(weights[0])
        return Slope(term.centre, weights[0] / term.scale, blank, term.limits)
    table = term.by_code(weights)
    return LevelEffects(table[:-2], table[-2], table[-1])
