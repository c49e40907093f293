"""Preparation steps as a model's options: fitted on its training rows, and replayed on every row it scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from xlmine.data.columns import Column
from xlmine.data.rows import Examples, Rows
from xlmine.options import Options


@dataclass(frozen=True, kw_only=True)
class StepOptions(Options):
    pass


@dataclass(frozen=True, eq=False)
class Pipeline:
    outputs: tuple[Column, ...]
    """The columns that come out, which are the ones the predictor sees."""
    steps: tuple[Any, ...] = ()

    def apply(self, rows: Rows) -> Rows:
        return rows

    def to_list(self) -> list[Any]:
        return []

    @classmethod
    def from_list(cls, data: Any, inputs: Sequence[Column]) -> Self:
        return cls(tuple(inputs))


def fit_pipeline(examples: Examples, options: StepOptions) -> tuple[Pipeline, Examples]:
    """The fitted steps, and the examples as the predictor should learn from them."""
    return Pipeline(examples.rows.columns), examples
