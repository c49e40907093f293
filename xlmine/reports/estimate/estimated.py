"""Everything that an estimator's sheets are drawn from."""

from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from xlmine.models.estimator import Estimator
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.trained import Learned
from xlmine.training.trainer import Trainer
from xlmine.training.validation import AmountValidation


class Estimated(Learned[Estimator, Trainer, AmountValidation]):
    @cached_property
    def amounts(self) -> Amounts:
        return Amounts.of(self.examples.target, self.examples.y)


def __getattr__(name: str) -> Any:
    """The old place of `SHEETS`, until its last users have moved."""
    if name != "SHEETS":
        raise AttributeError(name)
    return resolve_name("xlmine.reports.sheet_table:ESTIMATE")
