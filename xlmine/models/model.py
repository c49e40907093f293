"""A model: the columns it reads, the steps it replays, and its predictor."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.encoding import encode
from xlmine.data.rows import Rows
from xlmine.models.baseline import Spread
from xlmine.models.contract import Loading, Predictor
from xlmine.prepare.pipeline import Pipeline

FORMAT = "xlmine-model"
VERSION = 1


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model:
    task: ClassVar[str]
    """The command that makes it: "classify", "estimate" or "cluster"."""

    algorithm: str
    options: dict[str, Any]
    """Those that differed from the defaults."""
    inputs: tuple[Column, ...]
    pipeline: Pipeline
    predictor: Predictor
    baseline: tuple[Spread, ...]
    """One per input; empty in the short-lived models of validation."""
    trained_on: int

    def __repr__(self) -> str:
        return f"<xlmine {self.algorithm} model: {len(self.inputs)} inputs, {self.trained_on:,} training rows>"

    @property
    def features(self) -> tuple[Column, ...]:
        """The columns that the predictor sees: the inputs, after any preparation steps."""
        return self.pipeline.outputs

    @property
    def n_leaves(self) -> int:
        """Trees only."""
        return int(self.predictor.n_leaves)  # type: ignore[attr-defined]

    def read(self, frame: pd.DataFrame) -> Rows:
        return encode(frame, self.inputs).rows

    def outputs(self, rows: Rows) -> np.ndarray:
        return self.predictor.predict(self.pipeline.apply(rows))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), separators=(",", ":"), allow_nan=False)

    def to_dict(self) -> saved.Json:
        return {
            "format": FORMAT,
            "version": VERSION,
            "task": self.task,
            "algorithm": self.algorithm,
            "options": self.options,
            "trained_on": self.trained_on,
            "inputs": [column.to_dict() for column in self.inputs],
            "baseline": [spread.to_dict() for spread in self.baseline],
            "steps": self.pipeline.to_list(),
            "predictor": self.predictor.dump(),
        }

    @classmethod
    def from_dict(cls, data: saved.Json, lookup: Any) -> "Model":
        return cls(**cls._fields(data, lookup))

    @classmethod
    def _fields(cls, data: saved.Json, lookup: Any, classes: int = 0) -> dict[str, Any]:
        inputs = tuple(Column.from_dict(column) for column in saved.typed(data["inputs"], list))
        pipeline = Pipeline.from_list(data["steps"], inputs)
        spread_of = zip(data["baseline"], inputs, strict=True) if data["baseline"] else ()
        return {
            "algorithm": saved.typed(data["algorithm"], str),
            "options": saved.typed(data["options"], dict),
            "trained_on": saved.whole(data["trained_on"]),
            "inputs": inputs,
            "baseline": tuple(Spread.from_dict(spread, column) for spread, column in spread_of),
            "pipeline": pipeline,
            "predictor": Loading(pipeline.outputs, classes, lookup).load(data["predictor"]),
        }
