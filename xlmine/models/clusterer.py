"""A model that puts each row in the cluster whose centre is nearest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.kmeans import KMeans
from xlmine.models.model import Model


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Clusterer(Model):
    task = "cluster"

    target: None = None
    predictor: KMeans = saved.unsaved()
    labels: tuple[str, ...]

    def decide(self, answers: np.ndarray) -> np.ndarray:
        """The nearest cluster. A tie goes to the first."""
        return answers.argmin(axis=1)

    def assign(self, rows: Rows) -> np.ndarray:
        """Each row's cluster, as a position in `labels`."""
        return self.decide(self.outputs(rows))

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The label of each row's cluster, on the frame's index."""
        return pd.Series(
            pd.Index(self.labels).take(self.decide(self._answers_for(frame))), index=frame.index, name="Cluster"
        )

    def check(self) -> None:
        saved.require(self.part(KMeans), "it finds no clusters")
        saved.require(len(set(self.labels)) == len(self.labels), "it repeats a cluster's name")
        super().check()
