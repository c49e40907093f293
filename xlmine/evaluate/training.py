"""From a learner and its options to a whole classifier. Validation repeats all of this inside each fold."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlmine import progress
from xlmine.data.encoding import label
from xlmine.data.rows import Examples
from xlmine.data.selection import Scalar
from xlmine.errors import find
from xlmine.evaluate.calibration import fit_calibration
from xlmine.evaluate.prior import fit_prior
from xlmine.models.baseline import spreads
from xlmine.models.classifier import Calibration, Classifier
from xlmine.models.contract import Learner
from xlmine.models.costs import cost_matrix
from xlmine.prepare.pipeline import fit_pipeline
from xlmine.stats.folds import stratified_folds

_CALIBRATION_FOLDS = 5
_CALIBRATION_ROWS = 10_000
"""Calibration stops at the fold that brings it this many rows."""


def class_of_interest(examples: Examples, wanted: object = None) -> int:
    """The class the user named, or else the rarest (the last of equals: Yes rather than No)."""
    classes = examples.classes
    if wanted is not None:
        return classes.index(find("class", label(wanted), classes, f'in "{examples.target.name}"'))
    return len(classes) - 1 - int(np.argmin(examples.class_counts()[::-1]))


@dataclass(frozen=True)
class Trainer:
    learner: Learner
    options: Any
    """An instance of `learner.options`."""
    positive: int
    class_values: tuple[Scalar, ...] = ()

    def fit(self, examples: Examples, keep: bool = False) -> Classifier:
        """A model of these examples. One to `keep` also remembers how its inputs were spread."""
        costs = cost_matrix(self.options.costs, examples.classes)
        pipeline, prepared = fit_pipeline(examples, self.options)
        fit = self.learner.fit if np.count_nonzero(prepared.class_counts()) > 1 else fit_prior
        return Classifier(
            algorithm=self.learner.name,
            options=self.options.changed(),
            inputs=examples.rows.columns,
            pipeline=pipeline,
            predictor=fit(prepared, self.options),
            baseline=spreads(examples.rows) if keep else (),
            trained_on=len(examples),
            target=examples.target,
            class_values=self.class_values or examples.classes,
            positive=self.positive,
            costs=costs,
            cutoff=self.options.cutoff,
            calibration=self._calibration(examples) if self.options.calibrate else None,
        )

    @property
    def searches(self) -> bool:
        """It spends a budget on every fit, however few the rows."""
        return hasattr(self.options, "shared_among")

    def shared_among(self, fits: int) -> "Trainer":
        """The trainer for each of several folds: one that searches divides its budget among them."""
        return replace(self, options=self.options.shared_among(fits)) if self.searches else self

    def _calibration(self, examples: Examples) -> Calibration:
        count = min(_CALIBRATION_FOLDS, len(examples))
        folds = stratified_folds(examples.y, count, self.options.seed)
        needed = min(count, math.ceil(_CALIBRATION_ROWS * count / len(examples)))
        plain = replace(self, options=replace(self.options, calibrate=False)).shared_among(needed)
        y, probabilities = [], []
        for fold in range(needed):
            with progress.stage("Calibrating", fold, needed):
                unseen = examples.take(folds == fold)
                probabilities.append(plain.fit(examples.take(folds != fold)).probabilities(unseen.rows))
                y.append(unseen.y)
        return fit_calibration(np.concatenate(y), np.vstack(probabilities))
