"""How xlmine knows the score columns that it wrote.

A hidden defined name points at each column's header, and so follows it when columns are inserted or the sheet is
renamed. That keeps the column from being taken for an input. Beside the data, the name also spells out checksums of
the model, of the column's purpose and of its cells, so that the next run finds its own columns and can tell whether
anyone has typed in them.
"""

import zlib
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xlmine.sheets.render_cells import serial
from xlmine.workbook.interface import Readable
from xlmine.workbook.store.names import SCORES, pointed_at, token


class Mark(NamedTuple):
    """The checksums are empty for a column that the first release wrote."""

    name: str
    model: str
    purpose: str
    cells: str


def new_mark(*checksums: str) -> str:
    """A defined name, for the three checksums of a `Mark` or for none."""
    return SCORES + "_".join([token(), *checksums])


def marks_in(book: Readable, sheet: str, row: int) -> dict[int, Mark]:
    """Column -> its mark, for the score columns whose headers are in this row."""
    found: dict[int, Mark] = {}
    for name, reference in book.defined_names().items():
        place = pointed_at(reference) if name.startswith(SCORES) else None
        if place and place[0] == sheet and (area := place[1]) and area.top == row:
            checksums = name.removeprefix(SCORES).split("_")[1:]
            mark = Mark(name, *checksums) if len(checksums) == 3 else Mark(name, "", "", "")
            found |= dict.fromkeys(range(area.left, area.right + 1), mark)
    return found


def text_checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def cells_checksum(cells: Iterable[Any]) -> str:
    """It ignores blanks and the cells' order, so it survives a sort and new rows. Any typing changes it."""
    numbers, texts = [], []
    for cell in cells:
        if isinstance(cell, int | float | date) and not isinstance(cell, bool):
            numbers.append(serial(cell) if isinstance(cell, date) else cell)
        elif cell is not None and cell != "":
            texts.append(str(cell))
    # Single precision, since a spreadsheet program may drop a number's last digits when it saves.
    with np.errstate(over="ignore"):
        rounded = np.sort(np.array(numbers, float)[~pd.isna(numbers)].astype("<f4") + 0)
    return f"{zlib.crc32(rounded.tobytes() + chr(0).join(sorted(texts)).encode(errors='replace')):08x}"
