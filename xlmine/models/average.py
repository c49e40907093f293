"""A weighted average of other predictors' probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.contract import Loading, Predictor

MAX_MEMBERS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Member:
    algorithm: str
    options: saved.Json
    """Those that differed from the defaults. They are a record; predicting does not need them."""
    inputs: tuple[int, ...]
    """The positions of the columns that its predictor sees."""
    predictor: Predictor

    def to_dict(self) -> saved.Json:
        facts = {"algorithm": self.algorithm, "options": self.options, "inputs": list(self.inputs)}
        return facts | {"predictor": self.predictor.dump()}

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading) -> Self:
        inputs = tuple(saved.ints(data["inputs"], [None], high=len(loading.columns) - 1).tolist())
        predictor = loading.load(data["predictor"], tuple(loading.columns[index] for index in inputs))
        return cls(saved.typed(data["algorithm"], str), saved.typed(data["options"], dict), inputs, predictor)


@dataclass(frozen=True, eq=False, repr=False)
class Average(Predictor):
    kind = "average"

    members: tuple[Member, ...]
    weights: np.ndarray
    """One per member, summing to 1."""

    def predict(self, rows: Rows) -> np.ndarray:
        first, *others = (
            weight * member.predictor.predict(rows.select(member.inputs))
            for member, weight in zip(self.members, self.weights, strict=True)
        )
        return np.minimum(sum(others, first), 1.0)

    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for member in self.members for note in member.predictor.notes()))

    def size(self) -> str:
        if len(self.members) > 1:
            return f"average of {len(self.members)} models"
        return ", ".join(filter(None, [self.members[0].algorithm, self.members[0].predictor.size()]))

    def to_dict(self) -> saved.Json:
        return {"members": [member.to_dict() for member in self.members], "weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading) -> "Average":
        saved.require(loading.classes, "it has no classes")
        saved.require(len(saved.typed(data["members"], list)) <= MAX_MEMBERS, "it averages too many models")
        members = tuple(Member.from_dict(saved.typed(member, dict), loading) for member in data["members"])
        weights = saved.floats(data["weights"], [len(members)], 0, 1)
        saved.require(abs(weights.sum() - 1) < 1e-6, "its models' weights do not sum to 1")
        return Average(members, weights)
