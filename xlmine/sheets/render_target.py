"""A sheet together with the place it takes in a workbook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xlmine.sheets.sheet import Sheet


@dataclass(frozen=True)
class NewSheet:
    name: str
    sheet: "Sheet"
    tab_color: str | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    """Role -> sheet name, for its `Link` cells."""
    ordinary: bool = False
    """It holds the user's own cells, so it keeps gridlines and Excel's print setup."""
    hidden: bool = False
    index: bool = False
    """It is the Models sheet."""
