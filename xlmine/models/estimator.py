"""A model that predicts an amount."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.columns import EPOCH, Column
from xlmine.data.rows import Rows
from xlmine.models.model import Model

_LAST_DAY = 2_958_465
"""The serial number of 9999-12-31, the last date that Excel can show."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Estimator(Model):
    task = "estimate"

    target: Column
    mean: float
    """The target's average in training: the guess that the model is measured against."""

    def estimates(self, rows: Rows) -> np.ndarray:
        return self.outputs(rows)[:, 0]

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The estimate for each row, on the frame's index. For a target of dates it is a date."""
        estimates = pd.Series(self.estimates(self.read(frame)), index=frame.index, name=self.target.name)
        if self.target.kind != "date":
            return estimates
        seconds = (estimates.where(estimates.abs() <= _LAST_DAY) * 86_400).round()
        return pd.Timestamp(EPOCH).as_unit("s") + seconds.astype("timedelta64[s]")

    def to_dict(self) -> saved.Json:
        return super().to_dict() | {"target": self.target.to_dict(), "mean": self.mean}

    @classmethod
    def from_dict(cls, data: saved.Json, lookup: Any) -> "Estimator":
        target = Column.from_dict(data["target"])
        saved.require(target.is_numeric, "its target is not a number")
        model = cls(**cls._fields(data, lookup), target=target, mean=saved.number(data["mean"]))
        saved.require(model.outputs(Rows.blanks(model.inputs)).shape == (1, 1), "it gives no single estimate")
        return model
