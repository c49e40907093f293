"""A model that puts each row in the cluster whose centre is nearest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.kmeans import KMeans
from xlmine.models.model import Model


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Clusterer(Model):
    task = "cluster"

    predictor: KMeans
    labels: tuple[str, ...]

    def assign(self, rows: Rows) -> np.ndarray:
        """Each row's cluster, as a position in `labels`. A tie goes to the first."""
        return self.outputs(rows).argmin(axis=1)

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The label of each row's cluster, on the frame's index."""
        return pd.Series(pd.Index(self.labels).take(self.assign(self.read(frame))), index=frame.index, name="Cluster")

    def to_dict(self) -> saved.Json:
        return super().to_dict() | {"labels": list(self.labels)}

    @classmethod
    def from_dict(cls, data: saved.Json, lookup: Any) -> "Clusterer":
        fields, labels = cls._fields(data, lookup), saved.texts(data["labels"])
        saved.require(isinstance(fields["predictor"], KMeans), "it finds no clusters")
        saved.require(len(set(labels)) == len(labels) == len(fields["predictor"].centres), "its labels are malformed")
        return cls(**fields, labels=labels)
