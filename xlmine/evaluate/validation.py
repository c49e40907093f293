"""Measuring a model on rows that it did not learn from."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.errors import XlmineError, find, listing
from xlmine.evaluate.duplicates import overlap_warnings
from xlmine.evaluate.training import Trainer
from xlmine.models.classifier import Classifier
from xlmine.stats.folds import holdout, stratified_folds
from xlmine.stats.metrics import Measures, measure

METHODS = ("auto", "holdout", "cross-validation", "test", "none")
MAX_FOLDS = 100
KEPT_ROWS = 2_000
"""Cross-validation keeps its folds' models until they have tested this many rows."""

_LEAST_ROWS = 200
_LEAST_OF_INTEREST = 30
_ALWAYS_ENOUGH_ROWS = 5_000
_SEARCH_FOLDS = 5


@dataclass(frozen=True)
class Plan:
    method: Literal["auto", "holdout", "cross-validation", "test", "none"] = "auto"
    """"auto" holds rows out, or cross-validates when the table is too small for that."""
    holdout: float = 0.3
    folds: int = 10

    def __post_init__(self) -> None:
        find("validation method", self.method, METHODS)
        if self.method in ("auto", "holdout") and not 0 < self.holdout < 1:
            raise XlmineError(f"The holdout must be a share between 0 and 1, such as 0.3, not {self.holdout:g}.")
        if not (isinstance(self.folds, int) and 2 <= self.folds <= MAX_FOLDS):
            raise XlmineError(f"The number of folds must be from 2 to {MAX_FOLDS}, not {self.folds}.")


@dataclass(frozen=True, eq=False)
class Validation:
    method: str
    """The plan's, with "auto" resolved."""
    description: str
    """Completes "Measured on ...": "3,000 rows (30%) held out from training"."""
    y: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray
    """For every tested row: its class, and what a model that never saw it said."""
    guessed: np.ndarray
    """The largest class of the training table."""
    fold: np.ndarray
    parts: Sequence[tuple[Classifier, Examples]]
    """The first folds: a model, and the rows that it did not learn from."""
    warnings: list[str]
    seconds: float = 0.0
    """How long one model took to train: the least over the folds, since the first also loads libraries."""

    @property
    def model(self) -> Classifier:
        """The first fold's."""
        return self.parts[0][0]

    @property
    def positive(self) -> int:
        return self.model.positive

    @cached_property
    def measures(self) -> Measures:
        return measure(self)


def validate(trainer: Trainer, examples: Examples, plan: Plan, test: Examples | None = None) -> Validation | None:
    """Test what `trainer` makes of `examples`, as planned. Everything it learns is learned again in each fold."""
    if trainer.searches and plan.method == "auto":
        plan = replace(plan, folds=min(plan.folds, _SEARCH_FOLDS))
    plan, seed = settled(plan, examples, trainer.positive), trainer.options.seed
    if plan.method == "none":
        return None
    if plan.method == "cross-validation":
        return _cross_validate(trainer, examples, stratified_folds(examples.y, min(plan.folds, len(examples)), seed))
    if plan.method == "holdout":
        held = holdout(examples.y, plan.holdout, seed)
        training, test, warnings = examples.take(~held), examples.take(held), []
        described = f"{len(test):,} row{'s' * (len(test) > 1)} ({held.mean():.0%}) held out from training"
    elif test is None or not len(test):
        raise XlmineError("There are no labelled rows to test on. Choose a test table that has the target filled in.")
    else:
        training, warnings = examples, overlap_warnings(examples, test)
        described = f"the {len(test):,} row{'s' * (len(test) > 1)} of a separate test table"
    with progress.stage("Testing the model"):
        model, seconds = _timed_fit(trainer, training)
    return replace(assess(model, test, _largest(examples), described, warnings), method=plan.method, seconds=seconds)


def settled(plan: Plan, examples: Examples, positive: int) -> Plan:
    """The plan with the method that this table allows."""
    size, counts = len(examples), examples.class_counts()
    if plan.method == "auto":
        enough = size >= _ALWAYS_ENOUGH_ROWS or (size >= _LEAST_ROWS and counts[positive] >= _LEAST_OF_INTEREST)
        return replace(plan, method="holdout" if enough else "cross-validation")
    return replace(plan, method="cross-validation") if plan.method == "holdout" and counts.max() < 2 else plan


def assess(model: Classifier, test: Examples, guess: int, description: str, warnings: Sequence[str] = ()) -> Validation:
    """What one model says of labelled rows; `guess` is the class that the baseline always gives."""
    probabilities = model.probabilities(test.rows)
    guessed, fold = np.full(len(test), guess), np.zeros(len(test), np.int32)
    notes = [*warnings, *_unmeasured(test, model.positive)]
    return Validation(
        "test", description, test.y, probabilities, model.decide(probabilities), guessed, fold, [(model, test)], notes
    )


def _cross_validate(trainer: Trainer, examples: Examples, fold: np.ndarray) -> Validation:
    count, size = int(fold.max()) + 1, len(examples)
    trainer = trainer.shared_among(count)
    probabilities = np.empty((size, len(examples.classes)))
    predicted, seconds = np.empty(size, int), np.empty(count)
    parts: list[tuple[Classifier, Examples]] = []
    for index in range(count):
        with progress.stage(f"Testing the model: fold {index + 1} of {count}", index, count):
            held = fold == index
            training, testing = examples.take(~held), examples.take(held)
            model, seconds[index] = _timed_fit(trainer, training)
            probabilities[held] = model.probabilities(testing.rows)
            predicted[held] = model.decide(probabilities[held])
            if index * size / count < KEPT_ROWS:
                parts.append((model, testing))
    how = "each left out of training in turn" if count == size else f"by {count}-fold cross-validation"
    described, guessed = f"all {size:,} rows, {how}", np.full(size, _largest(examples))
    return Validation(
        "cross-validation", described, examples.y, probabilities, predicted, guessed, fold, parts, [], seconds.min()
    )


def _timed_fit(trainer: Trainer, examples: Examples) -> tuple[Classifier, float]:
    start = time.perf_counter()
    return trainer.fit(examples), time.perf_counter() - start


def _largest(examples: Examples) -> int:
    return int(examples.class_counts().argmax())


def _unmeasured(test: Examples, positive: int) -> list[str]:
    count = test.class_counts()[positive]
    if 0 < count < len(test):
        return []
    return [
        f"{'Every' if count else 'No'} test row is {listing([test.classes[positive]])}, so AUC, gains and profit "
        "cannot be measured. Test on rows of several classes, or use cross-validation."
    ]
