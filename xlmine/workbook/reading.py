"""Finding a table in a workbook and reading it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.frames import mark_scores
from xlmine.data.table import Reading, Table
from xlmine.data.tabulating import tabulate
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.interface import Readable, Source
from xlmine.workbook.locating import locate
from xlmine.workbook.store.names import score_columns


def read(
    book: Readable,
    source: Source,
    reading: Reading | None = None,
    wanted: Sequence[str] = (),
    like: Sequence[Column] = (),
) -> Table:
    """The table at `source`. The `wanted` names help to find it, and columns named as in `like` are read as those."""
    reading = reading or Reading()
    place = locate(book, source, wanted, reading.header, scoring=bool(like))
    if place.table:
        reading = replace(reading, header=place.table.header)
    grid = book.cells(place.sheet, place.area)
    table = tabulate(grid, place.sheet, reading, wanted, like, place.area if place.table else None)
    scores = score_columns(book, place.sheet)
    mark_scores(table.frame, [name for name, at in zip(table.frame, table.column_numbers, strict=True) if at in scores])
    return replace(table, warnings=place.warnings + table.warnings)


def read_table(
    path: Path | str,
    sheet: str | None = None,
    *,
    table: str | None = None,
    range: str | None = None,
    header: bool = True,
    kinds: Mapping[str, str] | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """A table from a workbook or CSV file: numbers, dates and Categoricals. Any doubt about it is a UserWarning."""
    found = read(ClosedFile(path), Source(sheet, table, range), Reading(header, kinds or {}, date_order, decimal))
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    return found.frame
