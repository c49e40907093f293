"""From a grid of cells to the typed table in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice, starmap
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
    block, found = Block.of(grid), None
    if len(block) and frame:
        found = _framed(block, frame, reading.header)
    elif len(block):
        found = _find(block, grid, reading.header, [*wanted, *(column.name for column in like)])
    if found is None:
        _refuse_unsaved(grid.unsaved, sheet)
        where = "The file" if grid.text else f'Sheet "{sheet}"'
        if not len(block):
            raise XlmineError(f"{where} is empty where the table should be. Choose another file, sheet or range.")
        raise XlmineError(
            f"{where} has a header in row {block.rows[-1] + 1}, but no rows of data. Choose another file, sheet or "
            "range or, if that row is data, say so (--no-header)."
        )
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
        found.warnings.append(f"Cells far from the table are left out: {_some(starmap(cell_name, grid.strays))}.")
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


def _find(block: Block, grid: Grid, has_header: bool, wanted: Sequence[str]) -> _Found | None:
    """The table among the cells, if it has any rows."""
    if has_header:
        header = find_header(block, wanted)
        body = block.take(slice(header.end, None))
        if not len(body):
            return None
        warnings = [*_header_doubts(block, header, wanted), *_ragged(grid, body, int(block.rows[header.row]))]
        inside = table_columns(body, header.texts, wanted)
        if grid.text:
            inside |= body.columns >= grid.text.lengths[block.rows[header.row]]
        if not inside.all() and len(beside := np.argwhere(body.filled & ~inside)):
            cells = _some(cell_name(body.rows[row], body.columns[column]) for row, column in beside[: _SHOWN + 1])
            warnings.append(f"Cells beside the table are left out: {cells}. To take them in, give the range (--range).")
        body, texts = body.take(columns=inside), list(compress(header.texts, inside))
    else:
        body, texts, warnings = block.take(slice(first_data_row(block), None)), [""] * len(block.columns), []
    body = body.take(body.filled.any(axis=1))
    kept, other = table_rows(body, texts) if len(body) else (np.zeros(0, bool), None)
    if not kept.any():
        return None
    if len(dropped := body.rows[:other][~kept[:other]] + 1):
        rows = f"row{'s' * (len(dropped) > 1)} {_some(map(str, dropped))}"
        warnings.append(f"Left out as totals, notes or a repeated header: {rows}.")
    if other is not None:
        warnings.append(f"Another table starts in row {body.rows[other] + 1}. To read it, give its range (--range).")
    body = body.take(kept)
    used = body.filled.any(axis=0) | np.array([bool(text) for text in texts])
    body, texts = body.take(columns=used), list(compress(texts, used))
    names = column_names(texts, body.columns.tolist())
    if not has_header:
        return _Found(body, names, None, warnings)
    return _Found(body, names, int(block.rows[header.end - 1]), warnings + _renamed(texts, names, body))


def _framed(block: Block, frame: Area, has_header: bool) -> _Found | None:
    body = block.take(block.rows >= frame.top + has_header)
    texts = block.cells[0] if len(body) < len(block) else [""] * len(block.columns)
    names = column_names(texts, body.columns.tolist())
    return _Found(body, names, frame.top if has_header else None, []) if len(body) else None


def _some(items: Iterable[str]) -> str:
    first = list(islice(items, _SHOWN + 1))
    return ", ".join(first[:_SHOWN]) + " and more" * (len(first) > _SHOWN)


def _header_doubts(block: Block, header: Header, wanted: Sequence[str]) -> Iterator[str]:
    row = block.rows[header.row] + 1
    if header.doubtful:
        problem = (
            f"The table seems to have no header: row {row} ({listing(filter(None, header.texts), 4)}) looks like data"
        )
        example = column_names([""], [int(block.columns[-1])])[0]
        remedy = f'Read it without a header (--no-header) to have columns named by their letters, such as "{example}".'
        if wanted and set(map(name_key, wanted)).isdisjoint(map(name_key, header.texts)):
            raise XlmineError(f'{problem}, and there is no column "{wanted[0]}". {remedy}')
        yield f"{problem}, but is taken as the header. {remedy}"
    if header.others:
        others = " and ".join(str(block.rows[line] + 1) for line in header.others)
        yield f"The header has more than one row. The names are taken from row {row}, and row {others} is not data."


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
    return [f"Empty or repeated headers are given names: {_some(changes)}."] * bool(changes)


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
