"""Training a model of an amount, and measuring it on rows that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xlmine.data.rows import Examples, Rows
from xlmine.errors import XlmineError
from xlmine.models.contract import Learner
from xlmine.models.estimator import Estimator
from xlmine.prepare.pipeline import fit_pipeline
from xlmine.stats.residuals import AmountMeasures, Errors
from xlmine.training.trainer import model_fields
from xlmine.training.validation import Division, Plan, divide, settled

LARGEST_AMOUNT = 1e20
_LEAST_ROWS = 3


def require_estimable(examples: Examples) -> None:
    name, y = examples.target.name, examples.y
    if len(y) < _LEAST_ROWS:
        raise XlmineError(
            f'Estimating takes at least {_LEAST_ROWS} rows that have a "{name}", and the table has {len(y)}. Add rows.'
        )
    if not 1 / LARGEST_AMOUNT <= (largest := np.abs(y).max()) <= LARGEST_AMOUNT:
        raise XlmineError(
            f'"{name}" reaches {largest:.3g}, and Estimate handles sizes from {1 / LARGEST_AMOUNT:g} to '
            f"{LARGEST_AMOUNT:g}. Correct the value if it is a mistake, or express the column in another unit."
        )


@dataclass(frozen=True)
class AmountTrainer:
    learner: Learner
    options: Any
    """An instance of `learner.options`."""

    def fit(self, examples: Examples, keep: bool = False) -> Estimator:
        """A model of these examples. One to `keep` also remembers how its inputs were spread."""
        pipeline, prepared = fit_pipeline(examples, self.options)
        return Estimator(
            **model_fields(self.learner, self.options, examples.rows, keep),
            pipeline=pipeline,
            predictor=self.learner.fit(prepared, self.options),
            target=examples.target,
            mean=float(examples.y.mean()),
        )


@dataclass(frozen=True, eq=False)
class AmountValidation:
    division: Division
    estimates: np.ndarray
    guesses: np.ndarray
    """For every tested row: what a model that never saw it said, and the mean of that model's training rows."""
    parts: Sequence[tuple[Estimator, Examples]]
    """The first folds: a model, and the rows that it did not learn from."""

    @property
    def description(self) -> str:
        return self.division.description

    @cached_property
    def measures(self) -> AmountMeasures:
        y = self.division.tested.y
        return AmountMeasures(Errors(y, self.estimates), Errors(y, self.guesses))


def validate_amounts(
    trainer: AmountTrainer, examples: Examples, plan: Plan, test: Examples | None = None
) -> AmountValidation | None:
    """Test what `trainer` makes of `examples`, as planned. Everything it learns is learned again in each fold."""
    plan = settled(plan, examples)
    if plan.method == "none":
        return None
    division = divide(plan, examples, trainer.options.seed, test)
    answers, parts, _ = division.run(trainer.fit, _answers)
    return AmountValidation(division, answers[:, 0], answers[:, 1], parts)


def assess_amounts(model: Estimator, test: Examples, description: str) -> AmountValidation:
    """What one model says of rows whose amounts are known."""
    answers = _answers(model, test.rows)
    return AmountValidation(Division.whole(test, description), answers[:, 0], answers[:, 1], [(model, test)])


def _answers(model: Estimator, rows: Rows) -> np.ndarray:
    return np.column_stack([model.estimates(rows), np.full(len(rows), model.mean)])
