"""Old names, until their last users have moved."""

from typing import Any

from xlmine.insight.check import require_estimable
from xlmine.training.trainer import Trainer as AmountTrainer
from xlmine.training.validation import AmountValidation, assess
from xlmine.training.validation import validate as validate_amounts

__all__ = ["AmountTrainer", "AmountValidation", "assess_amounts", "require_estimable", "validate_amounts"]


def assess_amounts(model: Any, test: Any, description: str) -> Any:
    return assess(model, test, model.mean, description)
