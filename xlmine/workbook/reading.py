"""Finding a table in a workbook and reading it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from xlmine.data.area import Area
from xlmine.data.columns import Column
from xlmine.data.encoding import label
from xlmine.data.table import Reading, Table
from xlmine.errors import find
from xlmine.workbook.closed import ClosedFile
from xlmine.workbook.interface import Readable, Source


def read(
    book: Readable,
    source: Source,
    reading: Reading = Reading(),
    wanted: Sequence[str] = (),
    like: Sequence[Column] = (),
) -> Table:
    sheet = find("sheet", source.sheet, book.sheet_names()) if source.sheet else book.sheet_names()[0]
    grid = book.cells(sheet, Area.parse(source.range) if source.range else None)
    filled = [sum(cell not in ("", None) for cell in row) for row in grid.rows[:30]]
    top = next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    body = grid.rows[top + 1 :]
    kept = {i: label(name) for i, name in enumerate(grid.rows[top]) if name not in ("", None)}
    cells = {name: [row[i] for row in body] for i, name in kept.items()}
    typed = {}
    for name, values in cells.items():
        series = pd.Series([None if v is None or not str(v).strip() else v for v in values]).infer_objects()
        try:
            typed[name] = series.map(label).astype("category") if series.dtype == bool else pd.to_numeric(series)
        except (ValueError, TypeError):
            typed[name] = series.map(label, na_action="ignore").astype("category")
    area = Area(grid.top + top, grid.left + min(kept), grid.top + len(grid.rows) - 1, grid.left + max(kept))
    numbers = np.arange(len(body)) + area.top + 2
    return Table(pd.DataFrame(typed), sheet, area, numbers, tuple(grid.left + i for i in kept), cells, [])


def read_table(path: Path | str, sheet: str | None = None) -> pd.DataFrame:
    return read(ClosedFile(path), Source(sheet)).frame
