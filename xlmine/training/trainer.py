"""From a learner and its options to a whole model, of classes or an amount. A test repeats all of it in each fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlmine import progress
from xlmine.data.encoding import label
from xlmine.data.rows import Examples, Rows
from xlmine.data.selection import Scalar
from xlmine.errors import find
from xlmine.models.baseline import spreads
from xlmine.models.calibration import Calibration, fit_calibration
from xlmine.models.classifier import Classifier
from xlmine.models.contract import Learner, Predictor
from xlmine.models.costs import cost_matrix
from xlmine.models.estimator import Estimator
from xlmine.prepare.pipeline import fit_pipeline
from xlmine.stats.splitting import folds_of
from xlmine.training.balancing import corrected
from xlmine.training.prior import fit_prior

Supervised = Classifier | Estimator

_CALIBRATION_FOLDS = 5
_CALIBRATION_ROWS = 10_000
"""Calibration stops at the fold that brings it this many rows."""


def class_of_interest(examples: Examples, wanted: object = None) -> int:
    """The class the user named, or else the rarest (the last of equals: Yes rather than No)."""
    classes = examples.classes
    if wanted is not None:
        return classes.index(find("class", label(wanted), classes, f'in "{examples.target.name}"'))
    return len(classes) - 1 - int(np.argmin(examples.class_counts()[::-1]))


def model_fields(learner: Learner, options: Any, rows: Rows, keep: bool) -> dict[str, Any]:
    """What every kind of model records of its training."""
    return {
        "algorithm": learner.name,
        "options": options.changed(),
        "inputs": rows.columns,
        "baseline": spreads(rows) if keep else (),
        "trained_on": len(rows),
    }


def answers_of(model: Supervised, rows: Rows) -> np.ndarray:
    return model.probabilities(rows) if isinstance(model, Classifier) else model.outputs(rows)


@dataclass(frozen=True)
class Searcher(Learner):
    """A learner that spends a budget on trying others."""

    search: Callable[[Examples, Any, int, float], Predictor]
    """As `fit`, but also told the class of interest, and what share of the budget it may spend."""


@dataclass(frozen=True)
class Trainer:
    learner: Learner
    options: Any
    """An instance of `learner.options`."""
    positive: int = 0
    """The class of interest. Like `class_values`, it means nothing for an amount."""
    class_values: tuple[Scalar, ...] = ()
    budget_share: float = 1.0

    def fit(self, examples: Examples, keep: bool = False) -> Any:
        """A `Classifier` or an `Estimator`, as the target is. One to `keep` remembers how its inputs were spread."""
        costs = cost_matrix(self.options.costs, examples.classes) if examples.classes else None
        pipeline, prepared = fit_pipeline(examples, self.options)
        fields = model_fields(self.learner, self.options, examples.rows, keep)
        fields |= {"pipeline": pipeline, "predictor": self._predictor(prepared), "target": examples.target}
        if not examples.classes:
            return Estimator(**fields, mean=float(examples.y.mean()))
        model = Classifier(
            **fields,
            class_values=self.class_values or examples.classes,
            positive=self.positive,
            costs=costs,
            cutoff=self.options.cutoff,
            calibration=self._calibration(examples) if self.options.calibrate and len(examples) > 1 else None,
        )
        return corrected(model)

    @property
    def searches(self) -> bool:
        return isinstance(self.learner, Searcher)

    def shared_among(self, fits: int) -> "Trainer":
        """The trainer for each of several folds, which together may take twice the budget of one search."""
        return replace(self, budget_share=self.budget_share * min(2 / fits, 1))

    def _predictor(self, examples: Examples) -> Predictor:
        if examples.classes and np.count_nonzero(examples.class_counts()) < 2:
            return fit_prior(examples)
        if isinstance(self.learner, Searcher):
            return self.learner.search(examples, self.options, self.positive, self.budget_share)
        return self.learner.fit(examples, self.options)

    def _calibration(self, examples: Examples) -> Calibration:
        folds = folds_of(examples, _CALIBRATION_FOLDS, self.options.seed)
        rows_before = np.cumsum([0, *(fold.held.sum() for fold in folds[:-1])])
        folds = folds[: np.searchsorted(rows_before, _CALIBRATION_ROWS)]
        plain = replace(self, options=replace(self.options, calibrate=False)).shared_among(len(folds))
        y, probabilities = [], []
        for index, fold in enumerate(folds):
            with progress.stage("Calibrating", index, len(folds)):
                unseen = examples.take(fold.held)
                probabilities.append(plain.fit(examples.take(fold.learning)).outputs(unseen.rows))
                y.append(unseen.y)
        return fit_calibration(np.concatenate(y), np.vstack(probabilities))
