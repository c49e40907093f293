"""The model that knows nothing: every row gets the classes' shares of the training rows. It is never stored."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Examples, Rows
from xlmine.models.contract import ClassifierOptions, Learner, Loading, Predictor


@dataclass(frozen=True, eq=False)
class Prior(Predictor):
    kind = "prior"

    shares: np.ndarray

    def predict(self, rows: Rows) -> np.ndarray:
        return np.tile(self.shares, (len(rows), 1))

    def to_dict(self) -> saved.Json:
        return {"shares": self.shares.tolist()}

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading) -> Self:
        return cls(saved.floats(data["shares"], [loading.classes], 0, 1))


def fit_prior(examples: Examples, options: object = None) -> Prior:
    return Prior(examples.class_counts() / len(examples))


LEARNER = Learner("baseline", "Largest class", "Always guesses the largest class.", ClassifierOptions, fit_prior)
