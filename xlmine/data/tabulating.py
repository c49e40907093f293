"""From a grid of cells to the typed table in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.area import Area, cell_name, column_letters
from xlmine.data.block import Block
from xlmine.data.body import table_columns, table_rows
from xlmine.data.columns import KINDS, NOTATIONS, Column, Kind
from xlmine.data.frames import Typing, type_columns
from xlmine.data.header import Header, find_header, first_data_row, name_key
from xlmine.data.labels import column_names, label
from xlmine.data.table import Grid, Reading, Table
from xlmine.data.values import Habit
from xlmine.errors import XlmineError, find, fold, listing

_SHOWN = 5


@dataclass(frozen=True, eq=False)
class _Found:
    body: Block
    names: list[str]
    header_row: int | None
    """On the sheet."""
    warnings: list[str]


def tabulate(
    grid: Grid,
    sheet: str,
    reading: Reading,
    wanted: Sequence[str] = (),
    like: Sequence[Column] = (),
    frame: Area | None = None,
) -> Table:
    """`wanted` names help to find the header, and columns named as in `like` are read as those were.

    An Excel table's `frame` says exactly where the table is, so nothing is looked for.
    """
    habits = _habits(reading, grid)
    progress.report("Finding the table")
    block, where = Block.of(grid), f'Sheet "{sheet}"' if grid.text is None else "The file"
    if not len(block):
        _refuse_unsaved(grid.unsaved, sheet)
        raise XlmineError(
            f"{where} has no data{' there' * bool(grid.top or grid.left)}. Choose another sheet or range."
        )
    if frame is None:
        found = _find(block, grid, reading, [*wanted, *(column.name for column in like)], sheet)
    else:
        found = _framed(block, grid, frame, reading.header, sheet)
    body, names = found.body, found.names
    top = int(body.rows[0]) if found.header_row is None else found.header_row
    area = Area(top, int(body.columns[0]), int(body.rows[-1]), int(body.columns[-1]))
    positions = dict(zip(names, body.columns.tolist(), strict=True))
    models = _matched(like, names)
    needed = {positions[name] for name in models or names}
    _refuse_unsaved(
        [(row, column) for row, column in grid.unsaved if column in needed and top <= row <= area.bottom], sheet
    )
    kinds = {
        find("column", name, names, f'on sheet "{sheet}"'): cast(Kind, find("kind of column", kind, KINDS))
        for name, kind in reading.kinds.items()
    }
    cells: Mapping[str, Any] = dict(zip(names, np.ascontiguousarray(body.cells.T), strict=True))
    typing = Typing(lambda name, row: cell_name(int(body.rows[row]), positions[name]), kinds, models, habits)
    typed, warnings = type_columns(cells, typing)
    if grid.strays:
        places = ", ".join(cell_name(*place) for place in grid.strays[:_SHOWN])
        found.warnings.append(f"Cells far from the table are left out: {places}.")
    cells = _TypedCells(cells, typed) if grid.text else cells
    table = Table(typed, sheet, area, body.rows + 1, tuple(positions.values()), cells, found.warnings + warnings)
    if grid.text:
        grid.text.on_read(table)
    return table


def _habits(reading: Reading, grid: Grid) -> dict[str, Habit]:
    order, mark = reading.date_order, reading.decimal
    # Semicolons separate values where the comma is the decimal mark, and there the day comes first.
    continental = grid.text is not None and grid.text.separator == ";"
    return {
        "numeric": Habit(find("decimal mark", mark, NOTATIONS["numeric"]) if mark else "", likely="," * continental),
        "date": Habit(find("date order", order, NOTATIONS["date"]) if order else "", likely="dmy" * continental),
    }


def _find(block: Block, grid: Grid, reading: Reading, wanted: Sequence[str], sheet: str) -> _Found:
    warnings: list[str] = []
    if reading.header:
        header = find_header(block, wanted)
        body, texts = block.take(slice(header.end, None)), header.texts
        if not len(body):
            _refuse_unsaved(grid.unsaved, sheet)
            raise XlmineError(
                f'Sheet "{sheet}" has no rows of data under row {block.rows[header.row] + 1}. Choose another sheet or '
                "range or, if that row is data, say so (--no-header)."
            )
        warnings += _header_doubts(block, header, wanted)
        inside, apart = table_columns(body, texts, wanted)
        if apart.any():
            others = listing((text for text, left in zip(texts, apart, strict=True) if left), _SHOWN)
            warnings.append(f"Columns that stand apart from the table are left out: {others}. To choose, give a range.")
        warnings += _ragged(grid, body, int(block.rows[header.row]))
        body, texts = body.take(columns=inside), [text for text, kept in zip(texts, inside, strict=True) if kept]
    else:
        body = block.take(slice(first_data_row(block), None))
        body = body.take(columns=body.filled.any(axis=0))
        texts = [""] * len(body.columns)
    body = body.take(body.filled.any(axis=1))
    kept, other = table_rows(body, texts) if len(body) else (np.zeros(0, bool), None)
    if not kept.any():
        _refuse_unsaved(grid.unsaved, sheet)
        raise XlmineError(f'Sheet "{sheet}" has a header but no rows of data. Choose another sheet or range.')
    if len(dropped := body.rows[:other][~kept[:other]] + 1):
        rows = ", ".join(map(str, dropped[:_SHOWN])) + f" and {len(dropped) - _SHOWN:,} more" * (len(dropped) > _SHOWN)
        warnings.append(f"Left out as totals, notes or a repeated header: row{'s' * (len(dropped) > 1)} {rows}.")
    if other is not None:
        warnings.append(
            f"Another table starts in row {body.rows[other] + 1}, and is left out. To read it, give its range."
        )
    body = body.take(kept)
    used = body.filled.any(axis=0) | np.array([bool(text) for text in texts])
    body, texts = body.take(columns=used), [text for text, keep in zip(texts, used, strict=True) if keep]
    names = column_names(texts, body.columns.tolist())
    if not reading.header:
        return _Found(body, names, None, warnings)
    return _Found(body, names, int(block.rows[header.end - 1]), warnings + _renamed(texts, names, body))


def _framed(block: Block, grid: Grid, frame: Area, header: bool, sheet: str) -> _Found:
    body = block.take(block.rows >= frame.top + header)
    if not len(body):
        _refuse_unsaved(grid.unsaved, sheet)
        raise XlmineError(f'The Excel table at {frame.a1()} on sheet "{sheet}" has no rows of data. Choose another.')
    texts = block.cells[0] if len(body) < len(block) else [""] * len(block.columns)
    return _Found(body, column_names(texts, body.columns.tolist()), frame.top if header else None, [])


def _header_doubts(block: Block, header: Header, wanted: Sequence[str]) -> Iterator[str]:
    row = block.rows[header.row] + 1
    if header.doubtful:
        problem = (
            f"The table seems to have no header: row {row} ({listing(filter(None, header.texts), 4)}) looks like data"
        )
        remedy = "If it is, say so (--no-header), and the columns are named by their letters, such as"
        remedy += f' "Column {column_letters(int(block.columns[-1]))}".'
        if wanted and set(map(name_key, wanted)).isdisjoint(map(name_key, header.texts)):
            raise XlmineError(f'{problem}, and there is no column "{wanted[0]}". {remedy}')
        yield f"{problem}, but is taken as the header. {remedy}"
    if header.others:
        others = " and ".join(str(block.rows[line] + 1) for line in header.others)
        yield f"The header has more than one row: the names are from row {row}, not from row {others}."


def _ragged(grid: Grid, body: Block, header_row: int) -> Iterator[str]:
    """In a text file, a row of another length than the header has its values under the wrong names."""
    if grid.text is None:
        return
    lengths, width = grid.text.lengths[body.rows], grid.text.lengths[header_row]
    long = np.flatnonzero(body.filled[:, body.columns >= width].any(axis=1))
    if len(long) and len(np.unique(lengths)) <= 3:
        raise XlmineError(
            f"Row {body.rows[long[0]] + 1:,} of the file has {lengths[long[0]]} values, but the header has {width}. "
            f'Put quotes around any value that holds a "{grid.text.separator}", or name every column.'
        )
    short = body.rows[(lengths < width) & (lengths > 1)] + 1
    if 0 < len(short) < len(body) / 2:
        yield (
            f"Row {short[0]:,} of the file{f' and {len(short) - 1:,} more' * (len(short) > 1)}: fewer values than the "
            "header has names. The missing ones count as blank; check that the file is whole."
        )


def _renamed(texts: Sequence[str], names: Sequence[str], body: Block) -> list[str]:
    changes = [
        f'column {column_letters(column)} is "{name}"'
        for text, name, column in zip(texts, names, body.columns.tolist(), strict=True)
        if name != text
    ]
    more = f" and {len(changes) - _SHOWN:,} more" * (len(changes) > _SHOWN)
    return [f"Empty or repeated headers are given names: {', '.join(changes[:_SHOWN])}{more}."] * bool(changes)


def _matched(like: Sequence[Column], names: Sequence[str]) -> dict[str, Column]:
    loose = {name_key(column.name): column for column in like}
    close = {fold(column.name): column for column in like}
    return {name: column for name in names if (column := close.get(fold(name)) or loose.get(name_key(name)))}


def _refuse_unsaved(places: Sequence[tuple[int, int]], sheet: str) -> None:
    if places:
        more = f" and {len(places) - 1:,} more" * (len(places) > 1)
        raise XlmineError(
            f'On sheet "{sheet}", formulas were saved without their values ({cell_name(*places[0])}{more}). '
            "Open the file in Excel or LibreOffice, save it, and try again."
        )


class _TypedCells(Mapping[str, Sequence[Any]]):
    """A text file's cells as a workbook would hold them: numbers and dates as such. Each column is made on demand."""

    def __init__(self, texts: Mapping[str, np.ndarray], frame: pd.DataFrame) -> None:
        self._texts, self._frame = texts, frame

    def __getitem__(self, name: str) -> Any:
        texts, series = self._texts[name], self._frame[name]
        if isinstance(series.dtype, pd.CategoricalDtype):
            codes, found = pd.factorize(texts)
            return np.fromiter(map(_as_typed, found), object, len(found))[codes]
        return np.where(series.isna(), texts, series.to_numpy().astype(object))

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


def _as_typed(text: str) -> object:
    """A category that is spelled exactly as a whole number or a truth value is one."""
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    return int(text) if text.isdecimal() and len(text) < 16 and label(int(text)) == text else text
