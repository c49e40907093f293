"""Everything that the sheets of a model with a target are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from xlmine.data.rows import Examples
from xlmine.insight.influence import Influence, influence, profiles
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.prepare.distribution import Distribution
from xlmine.sheets import theme
from xlmine.training.estimation import AmountTrainer, AmountValidation
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Validation

M = TypeVar("M", bound=Classifier | Estimator)
T = TypeVar("T", bound=Trainer | AmountTrainer)
V = TypeVar("V", bound=Validation | AmountValidation)


@dataclass(frozen=True, eq=False)
class Learned(Generic[M, T, V]):
    name: str
    """The model's name in the workbook."""
    model: M
    trainer: T
    examples: Examples
    """All labelled rows, which the model was fitted on."""
    validation: V | None
    address: str = ""
    """Where the rows came from."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    edited: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Role -> input key -> what the user put in that cell of the sheet that is being replaced."""

    @cached_property
    def prepared(self) -> Examples:
        """The examples as the predictor learned from them: steps may have dropped or repeated rows."""
        return self.model.pipeline.training(self.examples)

    @cached_property
    def influence(self) -> Influence:
        return influence(self.model, self.examples, self.validation, self.trainer.options.seed)

    @property
    def strength_format(self) -> str:
        return theme.PERCENT if self.influence.is_share else theme.PRECISE

    def title(self, role: str) -> str:
        return f"{role}: {self.name}"


class Trained(Learned[Classifier, Trainer, Validation]):
    @cached_property
    def profiles(self) -> list[Distribution]:
        return profiles(self.examples, self.trainer.options)

    @cached_property
    def colors(self) -> list[str]:
        return theme.class_colors(len(self.model.classes), self.model.positive)

    @property
    def positive_label(self) -> str:
        return self.model.classes[self.model.positive]

    @property
    def largest_label(self) -> str:
        return self.model.classes[self.examples.class_counts().argmax()]
