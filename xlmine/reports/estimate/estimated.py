"""Everything that an estimator's sheets are drawn from, and which sheets it gets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlmine.insight.averages import Averages, averages
from xlmine.models.estimator import Estimator
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.sheet_set import OF_STEPS, Report, SheetSet
from xlmine.reports.common.trained import Learned
from xlmine.training.estimation import AmountTrainer, AmountValidation

SHEETS = SheetSet(
    "estimate.summary",
    {
        "Dependency Network": Report("common.dependency_network", "Which inputs bear on the target, and how strongly"),
        "Attribute Averages": Report("estimate.averages", "The target's average in each state of each input"),
        "Coefficients": Report(
            "estimate.coefficients", "Each input's effect, with its standard error, t and p", ("linear",)
        ),
        "Decision Tree": Report("trees.diagram", "The tree, drawn", ("cart",)),
        "Rules": Report("trees.rules", "Each leaf as a rule, with its estimate and typical miss", ("cart",)),
        **OF_STEPS,
        "Accuracy": Report(
            "estimate.accuracy", "Every measure of error, and the estimates against the truth", needs_test=True
        ),
        "Residuals": Report("estimate.residuals", "Charts of the errors, and the rows that the model misses most"),
        "Calculator": Report("common.calculator", "Try one case and watch the arithmetic", ("linear", "cart")),
    },
)


@dataclass(frozen=True, eq=False)
class Estimated(Learned[Estimator, AmountTrainer, AmountValidation]):
    row_numbers: np.ndarray | None = None
    """Each example's row on its sheet or, with a separate test table, each test row's. None: they count from 1."""

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts.of(self.examples.target, self.examples.y)

    @cached_property
    def averages(self) -> list[Averages]:
        return averages(self.examples)
