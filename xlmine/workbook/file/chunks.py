"""A text file of any size as one table after another, so that it can be scored in little memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.area import Area
from xlmine.data.block import FilledCells
from xlmine.data.body import table_rows
from xlmine.data.columns import Column
from xlmine.data.conditions import parse_condition, rows_meeting
from xlmine.data.finding import FoundTable, ragged_rows, rows_left_out
from xlmine.data.frames import once_written_as, type_columns
from xlmine.data.table import Grid, Reading, Table, TextOrigin
from xlmine.data.tabulating import found_in, only_rows, typing_for
from xlmine.errors import XlmineError
from xlmine.notices import Notice
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.file.formats.text import SHEET, Lot, as_cells

_CELLS_AT_ONCE = 1_000_000


class Chunks:
    """Finds the header at once, and reads the rows as they are asked for."""

    def __init__(self, path: Path | str, reading: Reading, wanted: Sequence[str] = ()) -> None:
        self._file, self._reading = ClosedFile(path), reading
        if self._file.text is None:
            raise XlmineError(f'"{self._file.name}" is a workbook. Only a CSV or other text file is read in parts.')
        self._text, self.separator = self._file.text, self._file.text.separator
        with self._file.explaining():
            rows = next(self._text.lots(), Lot([], 0, 1)).rows
        lengths = np.array([len(row) for row in rows], int)
        grid = Grid(as_cells(rows), text=TextOrigin(self.separator, lengths, lambda _: None))
        self._start = found_in(grid, SHEET, reading, wanted)
        self._width = int(self._start.body.columns[-1]) + 1
        self.names = self._start.names

    def tables(self, like: Sequence[Column]) -> Iterator[Table]:
        """The table's rows in order, as tables whose `cells` are the file's own texts. Reports its progress.

        Only the columns named as in `like` are typed; the others stay text in the frame. A notation that one part
        proves is taken for the later ones.
        """
        tested = [parse_condition(text, self.names).column for text in self._reading.where]
        any_rows = False
        with self._file.explaining():
            for lot, is_last in self._parts():
                progress.report(f"Scoring {self._file.name}", lot.done)
                if found := self._found(lot, is_last):
                    table, like = self._typed(found, like, tested)
                    kept, _ = rows_meeting(table.frame, self._reading.where, self._reading.date_order)
                    if kept.any():
                        any_rows = True
                        yield only_rows(table, kept)
        if not any_rows:
            raise XlmineError(f"No row has {' and '.join(self._reading.where)}.", code="no-rows")

    def _parts(self) -> Iterator[tuple[Lot, bool]]:
        """The rows under the header, and whether they are the last. The last part is never very short."""
        top, rows, done = int(self._start.body.rows[0]), [], 0.0
        size = max(_CELLS_AT_ONCE // self._width, 100)
        for lot in self._text.lots():
            rows += lot.rows[max(top - lot.top, 0) :]
            if len(rows) > 1.2 * size:
                yield Lot(rows[:size], top, done), False
                top, rows, done = top + size, rows[size:], lot.done
        yield Lot(rows, top, done), True

    def _found(self, lot: Lot, is_last: bool) -> FoundTable | None:
        cells = as_cells(lot.rows, self._width)
        whole = FilledCells(cells, cells.astype(bool), np.arange(len(cells)) + lot.top, np.arange(cells.shape[1]))
        warnings: list[Notice] = []
        if self._reading.header:
            lengths = np.array([len(row) for row in lot.rows])
            warnings += ragged_rows(whole, lengths, self._width, self.separator)
        body = whole.take(columns=np.isin(whole.columns, self._start.body.columns))
        body = body.take(body.filled.any(axis=1))
        if not len(body):
            return None
        kept, other = table_rows(body, self.names, has_end=is_last)
        warnings += rows_left_out(body, kept, other)
        return replace(self._start, body=body.take(kept), warnings=warnings) if kept.any() else None

    def _typed(self, found: FoundTable, like: Sequence[Column], tested: list[str]) -> tuple[Table, list[Column]]:
        """The table, and `like` with the notations that it had."""
        body = found.body
        typing = typing_for(found, SHEET, self._reading, (), like, self.separator)
        cells = dict(zip(self.names, body.cells.T.copy(), strict=True))
        typed, doubts = type_columns({name: cells[name] for name in (*typing.like, *tested)}, typing)
        series = {name: typed[name] if name in typed else pd.Series(cells[name], dtype=object) for name in self.names}
        area = Area(int(body.rows[0]), int(body.columns[0]), int(body.rows[-1]), int(body.columns[-1]))
        columns, warnings = tuple(body.columns.tolist()), [*found.warnings, *doubts]
        table = Table(
            pd.DataFrame(series, copy=False), SHEET, area, body.rows + 1, columns, cells, warnings, self._reading.header
        )
        known = []
        for name, column in typing.like.items():
            written = once_written_as(typed[name], column.kind)
            known.append(replace(column, notation=written.notation or column.notation) if written else column)
        return table, known
