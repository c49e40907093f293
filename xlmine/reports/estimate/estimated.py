"""Everything that an estimator's sheets are drawn from."""

from functools import cached_property

from xlmine.models.estimator import Estimator
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.trained import Learned
from xlmine.training.trainer import Trainer
from xlmine.training.validation import AmountValidation


class Estimated(Learned[Estimator, Trainer, AmountValidation]):
    @cached_property
    def amounts(self) -> Amounts:
        return Amounts.of(self.examples.target, self.examples.y)
