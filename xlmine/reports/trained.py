"""Everything that a classifier's sheets are drawn from."""

from dataclasses import dataclass
from functools import cached_property

from xlmine.data.rows import Examples
from xlmine.evaluate.training import Trainer
from xlmine.evaluate.validation import Validation
from xlmine.models.classifier import Classifier
from xlmine.reports import theme


@dataclass(frozen=True, eq=False)
class Trained:
    name: str
    """The model's name in the workbook."""
    model: Classifier
    trainer: Trainer
    examples: Examples
    """All labelled rows, which the model was fitted on."""
    validation: Validation | None

    @cached_property
    def prepared(self) -> Examples:
        """The examples as the predictor sees them."""
        return self.examples.with_rows(self.model.pipeline.apply(self.examples.rows))

    @cached_property
    def colors(self) -> list[str]:
        return theme.class_colors(len(self.model.classes), self.model.positive)

    @property
    def positive_label(self) -> str:
        return self.model.classes[self.model.positive]

    def title(self, role: str) -> str:
        return f"{role}: {self.name}"
