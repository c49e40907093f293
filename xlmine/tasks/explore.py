"""Explore: describe a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from xlmine.data.table import Reading
from xlmine.workbook.interface import Source


@dataclass(frozen=True, kw_only=True)
class ExploreRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    columns: Sequence[str] = ()
    """None named means all."""
    bins: int = 5
    method: str = "equal-width"
    target: str | None = None
    binned: Literal["sheet", "beside"] | None = None
    """Also write the binned columns: with the table on a new sheet, or in the empty columns beside it."""
