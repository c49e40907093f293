"""What a task needs of a workbook, whether it is a closed file or open in Excel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from xlmine.data.area import Area

if TYPE_CHECKING:
    from xlmine.data.table import Grid
    from xlmine.reports.sheet import Block, Sheet


@dataclass(frozen=True)
class Source:
    """Where a table is. With nothing set, it is looked for."""

    sheet: str | None = None
    table: str | None = None
    """An Excel table's name."""
    range: str | None = None
    """A1:F200, Data!A1:F200 or a defined name."""


@dataclass(frozen=True)
class ExcelTable:
    name: str
    sheet: str
    area: Area
    """Header and data rows, without any totals row."""
    header: bool = True


@dataclass(frozen=True)
class NewSheet:
    name: str
    sheet: "Sheet"
    tab_color: str | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    """Role -> sheet name, for its `Link` cells."""


@dataclass(frozen=True)
class NewCells:
    """Cells for a sheet of the user's. If any of them is filled, the whole change is refused."""

    sheet: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Changes:
    add: Sequence[NewSheet] = ()
    """One named like an existing sheet takes its place; the store makes sure that xlmine made the old one."""
    remove: Sequence[str] = ()
    names: Mapping[str, str | None] = field(default_factory=dict)
    """Defined name -> what it refers to ("'Models'!$A$1"), or None to delete it; beside the new sheets' own."""
    cells: Sequence[NewCells] = ()
    activate: str | None = None


class Readable(Protocol):
    name: str
    """The file's name, for messages."""

    def sheet_names(self) -> list[str]:
        """Every sheet in tab order, hidden ones and chart sheets included."""

    def tables(self) -> list[ExcelTable]: ...

    def defined_names(self) -> dict[str, str]:
        """Workbook-wide name -> what it refers to, without the "="."""

    def cells(self, sheet: str, area: Area | None = None) -> "Grid":
        """The values in `area`, or in the sheet's used range."""


class Workbook(Readable, Protocol):
    live: bool
    """Open in Excel."""

    def selection(self) -> Source:
        """The table or range that the user is in, as far as can be told."""

    def formulas_using(self, text: str) -> list[str]:
        """Addresses (the first few on each sheet) of formulas that contain this defined name or sheet name."""

    def apply(self, changes: Changes) -> None:
        """Make all of the changes or none. A file is written at once, and read from its new place afterwards."""
