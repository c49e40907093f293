"""Measuring a model on rows that it did not learn from. The kind of target supplies the measures."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.errors import XlmineError, find, listing
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.notices import Notice, Remedy
from xlmine.stats.folds import stratified_sample
from xlmine.stats.metrics import ClassMeasures, measure
from xlmine.stats.residuals import AmountMeasures, Errors
from xlmine.stats.splitting import strata
from xlmine.training import division as divisions
from xlmine.training.division import Division
from xlmine.training.trainer import Supervised, Trainer

METHODS = ("auto", "holdout", "cross-validation", "test", "none")
MAX_FOLDS = 100
KEPT_ROWS = 4_000
"""Cross-validation keeps its folds' models until they have tested this many rows."""

_LEAST_ROWS = 200
_LEAST_OF_INTEREST = 30
_LEAST_GROUPS = 1_000
"""Rows of a group tell much the same, so with fewer groups a holdout is too small a test."""
_ALWAYS_ENOUGH_ROWS = 5_000
_FEWER_FOLDS = 5
_SMALL_TABLE, _WIDE, _FULLER_FOLDS = 4_000, 100, 3
_LEAST_QUICK_ROWS, _MOST_QUICK_ROWS = 100, 30_000

M = TypeVar("M", bound=Supervised)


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
class Validation(Generic[M]):
    division: Division
    answers: np.ndarray
    """Tested rows x outputs: the probabilities, or the estimate, from a model that never saw the row."""
    guessed: np.ndarray
    """For each tested row, what the baseline says: the largest class, or the mean of its model's training rows."""
    parts: Sequence[tuple[M, Examples]]
    """The first folds: a model, and the rows that it did not learn from."""
    seconds: float = 0.0
    """How long one model took to train: the least over the folds, since the first also loads libraries."""

    @property
    def method(self) -> str:
        """The plan's, with "auto" resolved."""
        return self.division.method

    @property
    def description(self) -> str:
        return self.division.description

    @property
    def y(self) -> np.ndarray:
        return self.division.tested.y

    @property
    def model(self) -> M:
        """The first fold's."""
        return self.parts[0][0]

    @property
    def warnings(self) -> list[Notice]:
        return list(self.division.warnings)


class ClassValidation(Validation[Classifier]):
    @property
    def probabilities(self) -> np.ndarray:
        return self.answers

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.model.decide(self.answers)

    @property
    def positive(self) -> int:
        return self.model.positive

    @cached_property
    def measures(self) -> ClassMeasures:
        return measure(self, self.division.tested.groups)

    @property
    def warnings(self) -> list[Notice]:
        count = np.count_nonzero(self.y == self.positive)
        if 0 < count < len(self.y):
            return super().warnings
        unmeasured = Notice(
            "one-class-test",
            f"{'Every' if count else 'No'} test row is {listing([self.model.classes[self.positive]])}, so AUC, gains "
            "and profit cannot be measured.",
            Remedy("test on rows of several classes", "test"),
            Remedy("use cross-validation", "folds", "10"),
        )
        return [*super().warnings, unmeasured]


class AmountValidation(Validation[Estimator]):
    @property
    def estimates(self) -> np.ndarray:
        return self.answers[:, 0]

    @cached_property
    def measures(self) -> AmountMeasures:
        return AmountMeasures(Errors(self.y, self.estimates), Errors(self.y, self.guessed), self.division.tested.groups)


class FoldResult(NamedTuple):
    model: Any
    """None once enough rows have been tested by kept models."""
    answers: np.ndarray
    guess: float
    seconds: float


def validate(trainer: Trainer, examples: Examples, plan: Plan, test: Examples | None = None) -> Any:
    """Test what `trainer` makes of `examples`, as planned: a `ClassValidation`, an `AmountValidation`, or None.

    Everything that the trainer learns is learned again in each fold.
    """
    if trainer.searches and plan.method == "auto":
        plan = replace(plan, folds=min(plan.folds, _FEWER_FOLDS))
    division = divide(settled(plan, examples, trainer.positive), examples, trainer.options.seed, test)
    return division and gathered(division, list(fold_results(trainer, division)))


def quick_test(trainer: Trainer, examples: Examples) -> Any:
    """As `validate`, by one holdout from a sample, for a model that the user did not ask to have tested.

    None if the rows are too few for the trainer.
    """
    if len(examples) < _LEAST_QUICK_ROWS:
        return None
    sample = examples.take(stratified_sample(strata(examples), _MOST_QUICK_ROWS, trainer.options.seed))
    try:
        return validate(trainer, sample, Plan("holdout"))
    except XlmineError:  # An option, such as the number of neighbours, may need all the rows.
        return None


def fuller_test(trainer: Trainer, examples: Examples, validation: Validation[Any]) -> Any:
    """A test to explain the model from: its own or, where that is a small holdout, folds that test every row."""
    costly = trainer.searches or len(examples.rows.columns) >= _WIDE
    if validation.method != "holdout" or len(examples) >= _SMALL_TABLE or costly or examples.times is not None:
        return validation
    try:
        with progress.stage("Testing on the other rows too"):
            return validate(trainer, examples, Plan("cross-validation", folds=_FULLER_FOLDS))
    except XlmineError:  # An option, such as the number of neighbours, may need more rows.
        return validation


def settled(plan: Plan, examples: Examples, positive: int = 0) -> Plan:
    """The plan with the method that this table allows."""
    size = len(examples)
    counts = examples.class_counts() if examples.classes else np.array([size])
    if plan.method == "holdout" and counts.max() < 2:
        return replace(plan, method="cross-validation")
    if plan.method != "auto":
        return plan
    if size < _LEAST_ROWS or (size < _ALWAYS_ENOUGH_ROWS and counts[positive] < _LEAST_OF_INTEREST):
        return replace(plan, method="cross-validation")
    if examples.groups is not None and examples.times is None and len(np.unique(examples.groups)) < _LEAST_GROUPS:
        return replace(plan, method="cross-validation", folds=min(plan.folds, _FEWER_FOLDS))
    return replace(plan, method="holdout")


def divide(plan: Plan, examples: Examples, seed: int, test: Examples | None = None) -> Division | None:
    """By a plan that is `settled`; None if it has no test."""
    if plan.method == "cross-validation":
        return divisions.cross_validated(examples, plan.folds, seed)
    if plan.method == "holdout":
        return divisions.held_out(examples, plan.holdout, seed)
    return divisions.separate(examples, test) if plan.method == "test" else None


def fold_results(trainer: Trainer, division: Division) -> Iterator[FoldResult]:
    """Train and test one fold at a time, so that Compare can stop a hopeless algorithm."""
    trainer, tested = trainer.shared_among(division.count), 0
    for index, (training, testing) in enumerate(division):
        doing = (
            f"Testing the model: fold {index + 1} of {division.count}" if division.count > 1 else "Testing the model"
        )
        with progress.stage(doing, index, division.count):
            start = time.perf_counter()
            model = trainer.fit(training)
            seconds = time.perf_counter() - start
            answers = model.answers(testing.rows)
        guess = division.largest_class if training.classes else model.mean
        yield FoldResult(model if tested < KEPT_ROWS else None, answers, guess, seconds)
        tested += len(testing)


def gathered(division: Division, results: Sequence[FoldResult]) -> Any:
    """The validation that the results of all the folds make."""
    answers = np.empty((len(division.tested), results[0].answers.shape[1]))
    answers[np.argsort(division.fold, kind="stable")] = np.vstack([result.answers for result in results])
    guessed = np.array([result.guess for result in results])[division.fold]
    kept = [(index, result.model) for index, result in enumerate(results) if result.model]
    parts = [(model, division.tested.take(division.fold == index)) for index, model in kept]
    kind = ClassValidation if division.tested.classes else AmountValidation
    return kind(division, answers, guessed, parts, min(result.seconds for result in results))


def assess(model: Supervised, test: Examples, guess: float, description: str, warnings: Sequence[Notice] = ()) -> Any:
    """What one model says of labelled rows. `guess` is the class, or the amount, that the baseline always gives."""
    result = FoldResult(model, model.answers(test.rows), guess, 0.0)
    return gathered(divisions.whole(test, description, warnings), [result])
