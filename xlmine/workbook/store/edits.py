"""Telling whether the user has put anything on a sheet that xlmine wrote.

A sheet's digest is the sum of a checksum for each filled cell, made of its column and its value. Sorting a table
therefore changes nothing, and neither does a save by another program. A formula counts whatever it says or gives,
since programs respell formulas, and input cells do not count unless they have been given one.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from xlmine.data.block import as_array
from xlmine.sheets import layout
from xlmine.sheets.render_cells import plain, serial
from xlmine.sheets.sheet import Formula, FormulaColumn, Link, Rich, Sheet
from xlmine.workbook.interface import Workbook
from xlmine.workbook.store.record import Written

_MODULUS = 2**48
_COMPARED = 10_000
"""How many characters of a text count: a longer one may have been cut to fit its cell."""
_FORMULA = "=formula"
"""Stands for any formula, and for a truth value, which LibreOffice saves as one."""


def written(sheet: Sheet) -> Written:
    inputs = {(each.row, each.column) for each in sheet.inputs}
    columns: dict[int, list[Any]] = defaultdict(list)
    for (row, column), (value, _) in sheet.cells.items():
        if (row, column) not in inputs or isinstance(value, Formula):
            columns[column].append(value)
    digest = sum(_digest(column, values) for column, values in columns.items())
    for block in sheet.blocks:
        for column, values in enumerate(block.columns, block.left):
            digest += _digest(column, [_FORMULA] * len(values) if isinstance(values, FormulaColumn) else values)
    return Written(digest % _MODULUS, len(sheet.charts))


def retitled(before: Written, old: str, new: str) -> Written:
    """For the same sheet with another title."""
    digest = before.digest - _digest(layout.LEFT, [old]) + _digest(layout.LEFT, [new])
    return Written(digest % _MODULUS, before.charts)


def is_edited(
    book: Workbook,
    sheet: str,
    before: Written | None,
    inputs: Iterable[tuple[int, int]] = (),
    stored_columns: Collection[int] = (),
) -> bool:
    """`before` is None for a sheet from a version 1 workbook, where only a cell's format can give the user away."""
    contents = book.contents(sheet)
    if before is None:
        return contents.unformatted
    grid = book.cells(sheet)
    if contents.objects > before.charts or grid.strays:
        return True
    cells = as_array(grid.rows).copy() if len(grid.rows) else np.empty((0, 0), object)
    for row, column in (*inputs, *contents.formulas):
        if 0 <= row - grid.top < cells.shape[0] and 0 <= column - grid.left < cells.shape[1]:
            cells[row - grid.top, column - grid.left] = None
    columns = enumerate(cells.T, grid.left)
    digest = sum(_digest(column, values) for column, values in columns if column not in stored_columns)
    formulas = Counter(column for _, column in contents.formulas)
    digest += sum(count * _digest(column, [_FORMULA]) for column, count in formulas.items())
    return digest % _MODULUS != before.digest


def _digest(column: int, values: Any) -> int:
    if isinstance(values, pd.Series):
        values = values.array
    if isinstance(values, pd.Categorical):
        counts = np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:]
        used = zip(values.categories, counts.tolist(), strict=True)
        return sum(count * _digest(column, [value]) for value, count in used if count)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and np.all(np.abs(np.nan_to_num(values)) < 1e15):
        return _digest_of_numbers(column, values[~np.isnan(values)])
    numbers, texts = [], Counter[str]()
    for value in values:
        value = value if type(value) is str else _comparable(value)
        if type(value) is str:
            texts[value] += 1
        elif value is not None:
            numbers.append(value)
    filled = ((_letters(text), count) for text, count in texts.items() if text.strip())
    digest = sum(count * zlib.crc32(text.encode(errors="replace"), column + 1) for text, count in filled)
    return digest + _digest_of_numbers(column, np.array(numbers, float))


def _digest_of_numbers(column: int, numbers: np.ndarray) -> int:
    """To seven digits, which every program keeps."""
    with np.errstate(over="ignore"):
        bits = (numbers + 0.0).astype(np.float32).view(np.uint32).astype(np.uint64)
    mixed = (bits + np.uint64((column + 1) << 32)) * np.uint64(0x9E3779B97F4A7C15)
    return int(((mixed ^ (mixed >> np.uint64(29))) % np.uint64(2**32)).sum())


def _comparable(value: Any) -> str | float | None:
    value = plain(value)
    if isinstance(value, Formula | bool):
        return _FORMULA
    if isinstance(value, Link | Rich):
        return layout.shown(value)
    return serial(value) if isinstance(value, date | time | timedelta) else value


def _letters(text: str) -> str:
    """Without spaces, line ends and control characters, on which programs differ."""
    text = "".join(text[:_COMPARED].split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text))
