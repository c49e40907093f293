"""What a task tells its caller."""

from dataclasses import dataclass, field
from typing import Any

from xlmine.notices import Notice


@dataclass(frozen=True)
class Outcome:
    lines: list[str]
    """Sentences for people."""
    warnings: list[Notice] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    """Plain JSON data, for programs."""
    sheets: list[str] = field(default_factory=list)
    """The names of the sheets written."""
