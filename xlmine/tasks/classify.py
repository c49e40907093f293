"""Classify: read a table, measure and train a model, and write its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from xlmine.data.table import Reading
from xlmine.evaluate.validation import Plan
from xlmine.workbook.interface import Source


@dataclass(frozen=True, kw_only=True)
class ClassifyRequest:
    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithm: str = "cart"
    options: Mapping[str, Any] = field(default_factory=dict)
    textbook: bool = False
    """Options that are not given take their Textbook values, and by default no rows are held out."""
    inputs: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    positive: str | None = None
    plan: Plan | None = None
    test: Source | None = None
    """The labelled table to test on, when the plan's method is "test"."""
    sheets: Sequence[str] | None = None
    """Roles from `classifier_sheets.roles`; None for all."""
    name: str | None = None
    """A model of this name is replaced. None: `default_name`."""
