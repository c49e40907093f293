"""A model that predicts a class, and how it gets from probabilities to a decision."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.rows import Rows
from xlmine.data.selection import Scalar
from xlmine.models.model import Model

FLOOR = 1e-12
"""Calibration takes no probability as less than this."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each probability p becomes exp(slope x ln p + offset), rescaled to sum to 1: Platt's method for two classes."""

    slope: float
    offsets: np.ndarray

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(self.slope * np.log(np.maximum(probabilities, FLOOR)) + self.offsets)


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Classifier(Model):
    task = "classify"

    target: Column
    class_values: tuple[Scalar, ...]
    """The classes as the training table held them: 1 where the label is "1"."""
    positive: int
    """The class of interest."""
    costs: np.ndarray | None = None
    """Actual x predicted."""
    cutoff: float | None = None
    calibration: Calibration | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.levels

    def probabilities(self, rows: Rows) -> np.ndarray:
        raw = self.outputs(rows)
        return self.calibration.apply(raw) if self.calibration else raw

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted class codes. A tie goes to the first class."""
        merit = probabilities if self.costs is None else -(probabilities @ self.costs)
        if self.cutoff is not None:
            merit = merit.copy()
            merit[:, self.positive] = np.where(probabilities[:, self.positive] >= self.cutoff, np.inf, -np.inf)
        return merit.argmax(axis=1)

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The predicted class of each row, on the frame's index."""
        codes = self.decide(self.probabilities(self.read(frame)))
        return pd.Series(pd.Index(self.class_values).take(codes), index=frame.index, name=self.target.name)

    def predict_proba(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's probabilities, with a column per class."""
        return pd.DataFrame(self.probabilities(self.read(frame)), index=frame.index, columns=list(self.class_values))

    def to_dict(self) -> saved.Json:
        calibration = self.calibration
        return super().to_dict() | {
            "target": self.target.to_dict(),
            "class_values": list(self.class_values),
            "positive": self.positive,
            "costs": None if self.costs is None else self.costs.tolist(),
            "cutoff": self.cutoff,
            "calibration": calibration and {"slope": calibration.slope, "offsets": calibration.offsets.tolist()},
        }

    @classmethod
    def from_dict(cls, data: saved.Json, lookup: Any) -> "Classifier":
        target = Column.from_dict(data["target"])
        size = len(target.levels)
        values = tuple(saved.typed(value, (str, int, float)) for value in saved.typed(data["class_values"], list))
        saved.require(not target.is_numeric and size >= 2 and len(values) == size, "its classes are malformed")
        calibration = None
        if (fitted := data["calibration"]) is not None:
            calibration = Calibration(
                saved.number(fitted["slope"], 0, 1e6), saved.floats(fitted["offsets"], [size], -1e6, 1e6)
            )
        return cls(
            **cls._fields(data, lookup, size),
            target=target,
            class_values=values,
            positive=saved.whole(data["positive"], 0, size - 1),
            costs=None if data["costs"] is None else saved.floats(data["costs"], [size, size], 0),
            cutoff=None if data["cutoff"] is None else saved.number(data["cutoff"], 0, 1),
            calibration=calibration,
        )
