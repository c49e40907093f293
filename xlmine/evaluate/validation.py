"""Measuring a model on rows that it did not learn from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from xlmine.data.rows import Examples
from xlmine.models.classifier import Classifier


@dataclass(frozen=True)
class Plan:
    method: Literal["auto", "holdout", "cross-validation", "test", "none"] = "auto"
    """"auto" holds rows out, or cross-validates when the table is too small for that."""
    holdout: float = 0.3
    folds: int = 10


@dataclass(frozen=True, eq=False)
class Validation:
    method: str
    """The plan's, with "auto" resolved."""
    description: str
    """Completes "Measured on ...": "3,000 rows (30%) held out from training"."""
    y: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray
    """For every tested row: its class, and what a model that never saw it said."""
    guessed: np.ndarray
    """The largest class of the rows that its model did see."""
    fold: np.ndarray
    model: Classifier
    training: Examples
    testing: Examples
    """One split (the first fold): a model, the rows it learned from, and those it did not."""
    warnings: list[str]
