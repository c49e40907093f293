"""A block of cells as a typed table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from xlmine.data.area import Area


@dataclass(frozen=True, eq=False)
class Grid:
    """Raw cells: rows of equal length holding text, floats, ints, booleans, dates and times; None or "" is blank."""

    rows: Sequence[Sequence[Any]]
    top: int = 0
    left: int = 0
    """Where the first cell is on its sheet, counted from 0."""


@dataclass(frozen=True)
class Reading:
    """What the user says about a table where its cells leave doubt."""

    header: bool = True
    kinds: Mapping[str, str] = field(default_factory=dict)
    """Column name -> one of `columns.KINDS`."""
    date_order: str | None = None
    """"dmy" or "mdy", for dates written as text."""
    decimal: str | None = None
    """"." or ",", for numbers written as text."""


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    """Typed: numbers, datetime64, or Categorical of text labels (ordered for the ordered kind); index 0, 1, ..."""
    sheet: str
    area: Area
    """From the header row (if any) to the last data row."""
    row_numbers: np.ndarray
    """Each frame row's number on the sheet, as Excel shows it."""
    column_numbers: tuple[int, ...]
    """Each frame column's position on the sheet, counted from 0."""
    cells: Mapping[str, Sequence[Any]]
    """Column name -> its cells as they were, one per frame row, for repeating them faithfully."""
    warnings: list[str]

    @property
    def address(self) -> str:
        """Where the table is, for people: Data!A3:F53."""
        return f"{self.sheet}!{self.area.a1()}"
