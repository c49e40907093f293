"""Measuring a model on rows that it did not learn from."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples, Rows
from xlmine.errors import XlmineError, find, listing
from xlmine.models.classifier import Classifier
from xlmine.stats.folds import holdout, stratified_folds
from xlmine.stats.metrics import Measures, measure
from xlmine.training.duplicates import overlap_warnings
from xlmine.training.trainer import Trainer

METHODS = ("auto", "holdout", "cross-validation", "test", "none")
MAX_FOLDS = 100
KEPT_ROWS = 2_000
"""Cross-validation keeps its folds' models until they have tested this many rows."""

_LEAST_ROWS = 200
_LEAST_OF_INTEREST = 30
_ALWAYS_ENOUGH_ROWS = 5_000
_SEARCH_FOLDS = 5
_ROWS_PER_STRATUM = 20

M = TypeVar("M")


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
class Division:
    """The rows that a test asks about, and those that its models learn from."""

    method: str
    description: str
    tested: Examples
    positions: np.ndarray
    """Where each tested row stands among the examples or, for a separate test table, in that."""
    fold: np.ndarray
    training: Examples | None = None
    """None in cross-validation, where each fold's model learns from the other folds."""
    warnings: Sequence[str] = ()

    @classmethod
    def whole(cls, test: Examples, description: str) -> "Division":
        return cls("test", description, test, np.arange(len(test)), np.zeros(len(test), np.int32))

    @property
    def count(self) -> int:
        return int(self.fold.max()) + 1

    def run(
        self, fit: Callable[[Examples], M], answer: Callable[[M, Rows], np.ndarray]
    ) -> tuple[np.ndarray, list[tuple[M, Examples]], float]:
        """Each tested row's answers from a model that never saw it, the first folds, and the least training time."""
        count, answers, parts, seconds = self.count, [], [], []
        for index in range(count):
            with progress.stage("Testing the model" + f": fold {index + 1} of {count}" * (count > 1), index, count):
                held = self.fold == index
                training, testing = self.training or self.tested.take(~held), self.tested.take(held)
                start = time.perf_counter()
                model = fit(training)
                seconds.append(time.perf_counter() - start)
                answers.append(answer(model, testing.rows))
                if index * len(self.tested) / count < KEPT_ROWS:
                    parts.append((model, testing))
        by_fold = np.vstack(answers)
        in_order = np.empty_like(by_fold)
        in_order[np.argsort(self.fold, kind="stable")] = by_fold
        return in_order, parts, min(seconds)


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
    plan = settled(plan, examples, trainer.positive)
    if plan.method == "none":
        return None
    division = divide(plan, examples, trainer.options.seed, test)
    probabilities, parts, seconds = division.run(trainer.shared_among(division.count).fit, Classifier.probabilities)
    return _validation(division, probabilities, parts, int(examples.class_counts().argmax()), seconds)


def settled(plan: Plan, examples: Examples, positive: int | None = None) -> Plan:
    """The plan with the method that this table allows. An amount has no class of interest."""
    size = len(examples)
    counts = np.array([size]) if positive is None else examples.class_counts()
    if plan.method == "auto":
        enough = size >= _ALWAYS_ENOUGH_ROWS or (size >= _LEAST_ROWS and counts[positive or 0] >= _LEAST_OF_INTEREST)
        return replace(plan, method="holdout" if enough else "cross-validation")
    return replace(plan, method="cross-validation") if plan.method == "holdout" and counts.max() < 2 else plan


def strata(examples: Examples) -> np.ndarray:
    """The groups that samples and folds keep in proportion: the classes, or up to ten bands of an amount."""
    if examples.classes:
        return examples.y
    bands = int(np.clip(len(examples) // _ROWS_PER_STRATUM, 1, 10))
    return np.searchsorted(np.quantile(examples.y, np.arange(1, bands) / bands), examples.y)


def divide(plan: Plan, examples: Examples, seed: int, test: Examples | None) -> Division:
    """By a plan that is `settled`, and has a test."""
    size = len(examples)
    if plan.method == "cross-validation":
        count = min(plan.folds, size)
        how = "each left out of training in turn" if count == size else f"by {count}-fold cross-validation"
        fold = stratified_folds(strata(examples), count, seed)
        return Division(plan.method, f"all {size:,} rows, {how}", examples, np.arange(size), fold)
    if plan.method == "holdout":
        held = holdout(strata(examples), plan.holdout, seed)
        test = examples.take(held)
        described = f"{len(test):,} row{'s' * (len(test) > 1)} ({held.mean():.0%}) held out from training"
        division = Division.whole(test, described)
        return replace(division, method=plan.method, positions=np.flatnonzero(held), training=examples.take(~held))
    if test is None or not len(test):
        raise XlmineError("There are no labelled rows to test on. Choose a test table that has the target filled in.")
    described = f"the {len(test):,} row{'s' * (len(test) > 1)} of a separate test table"
    return replace(Division.whole(test, described), training=examples, warnings=overlap_warnings(examples, test))


def assess(model: Classifier, test: Examples, guess: int, description: str, warnings: Sequence[str] = ()) -> Validation:
    """What one model says of labelled rows; `guess` is the class that the baseline always gives."""
    division = replace(Division.whole(test, description), warnings=warnings)
    return _validation(division, model.probabilities(test.rows), [(model, test)], guess)


def _validation(
    division: Division,
    probabilities: np.ndarray,
    parts: Sequence[tuple[Classifier, Examples]],
    guess: int,
    seconds: float = 0.0,
) -> Validation:
    model, tested = parts[0][0], division.tested
    answers = tested.y, probabilities, model.decide(probabilities), np.full(len(tested), guess)
    warnings = [*division.warnings, *_unmeasured(tested, model.positive)]
    return Validation(division.method, division.description, *answers, division.fold, parts, warnings, seconds)


def _unmeasured(test: Examples, positive: int) -> list[str]:
    count = test.class_counts()[positive]
    if 0 < count < len(test):
        return []
    return [
        f"{'Every' if count else 'No'} test row is {listing([test.classes[positive]])}, so AUC, gains and profit "
        "cannot be measured. Test on rows of several classes, or use cross-validation."
    ]
