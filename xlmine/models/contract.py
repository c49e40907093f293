"""What an algorithm provides: declared options, a function that fits, and the predictor it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.rows import Rows
from xlmine.models.costs import parse_costs
from xlmine.options import Options, option
from xlmine.prepare.options import ClassStepOptions

MAX_NESTING = 4
"""How deep predictors may stand inside one another in a saved model."""


class Predictor(ABC):
    """The fitted, algorithm-specific part of a model. It is plain data, and predicts with numpy alone."""

    kind: ClassVar[str]
    """Its name in saved JSON; `catalog.PREDICTORS` maps that back to the class."""

    @abstractmethod
    def predict(self, rows: Rows) -> np.ndarray:
        """Rows x outputs: class probabilities, one column of estimates, or the distance to each cluster."""

    @abstractmethod
    def to_dict(self) -> saved.Json:
        """Plain JSON data, without `kind`."""

    @classmethod
    @abstractmethod
    def from_dict(cls, data: saved.Json, loading: "Loading") -> Self:
        """Rebuild it, checking with `saved` every size and index that `predict` relies on."""

    def importance(self) -> np.ndarray | None:
        """How much each input matters, where the model's own structure tells."""
        return None

    def notes(self) -> list[str]:
        """Sentences the user must see about this fit: that it sampled, that it holds their rows."""
        return []

    def size(self) -> str:
        """A few words on how large it is: "14 leaves"."""
        return ""

    def dump(self) -> saved.Json:
        return {"kind": self.kind, **self.to_dict()}


@dataclass(frozen=True)
class Loading:
    """What a saved predictor is read against."""

    columns: tuple[Column, ...]
    classes: int
    """0 when the model does not classify."""
    lookup: Callable[[str], type[Predictor]]
    depth: int = 0

    def load(self, data: Any, columns: tuple[Column, ...] | None = None) -> Predictor:
        """Read what `Predictor.dump` wrote; a member that sees other `columns` than its owner names them."""
        saved.require(self.depth < MAX_NESTING, f"its parts are nested more than {MAX_NESTING} deep")
        inner = replace(self, columns=self.columns if columns is None else columns, depth=self.depth + 1)
        return self.lookup(saved.typed(data, dict)["kind"]).from_dict(data, inner)


@dataclass(frozen=True)
class Learner:
    name: str
    """As typed: "naive-bayes"."""
    label: str
    """As shown: "Naive Bayes"."""
    description: str
    """A sentence or two for someone who knows Excel and no statistics: what it does, and when to choose it."""
    options: type[Options]
    fit: Callable[[Any, Any], Predictor]
    """(Examples, options) -> Predictor. Clustering is given Rows."""


@dataclass(frozen=True, kw_only=True)
class ClassifierOptions(ClassStepOptions):
    """What every classifier accepts. The model applies these around the predictor."""

    costs: Any = option(
        None, "Misclassification costs",
        "What each mistake costs, as actual>predicted=cost: Yes>No=5 makes missing a Yes five times as bad as any "
        "other mistake. The prediction is then the class of least expected cost.",
        parse=parse_costs, group="Decision",
    )  # fmt: skip
    cutoff: float | None = option(
        None, "Probability cut-off",
        "Predict the class of interest when its probability is at least this, not when it is the likeliest.",
        low=0, high=1, group="Decision",
    )  # fmt: skip
    calibrate: bool = option(
        False, "Calibrate probabilities",
        "Adjust the probabilities, by cross-validation, so that predicted rates match actual ones.",
        group="Decision",
    )  # fmt: skip
