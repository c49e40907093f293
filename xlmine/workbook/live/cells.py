"""Reading cells and formulas from Excel, as a closed file would give them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from xlmine import progress
from xlmine.data.area import MAX_CELLS, Area
from xlmine.data.columns import EPOCH
from xlmine.errors import XlmineError
from xlmine.workbook.live.excel import is_blank, native

CELLS_AT_ONCE = 100_000
_READY = frozenset({str, float, bool, type(None)})

Cells = Sequence[Sequence[Any]]


def as_rows(values: Any) -> Cells:
    """Excel gives one cell bare, and may give one row flat."""
    if not isinstance(values, list | tuple):
        return [[values]]
    return values if values and isinstance(values[0], list | tuple) else [values]


def plain_rows(shown: Cells, exact: Callable[[], Cells]) -> Cells:
    """Cells from Excel's `Value`. It rounds currency to four places, so those are taken from `Value2`, the `exact`."""
    rows, unrounded = list(shown), None
    for index, row in enumerate(rows):
        kinds = set(map(type, row))
        if not kinds <= _READY:
            if Decimal in kinds:
                unrounded = unrounded or exact()
                row = [b if isinstance(a, Decimal) else a for a, b in zip(row, unrounded[index], strict=True)]
            rows[index] = [_plain(value) for value in row]
    return rows


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.time())
        return moment.time() if moment.date() == EPOCH.date() else moment
    # A cell's number is always a float; a large negative integer is an error, such as #N/A or #SPILL!.
    return None if type(value) is int and value < -2_146_000_000 else value


def area_of(cells: Any) -> Area:
    return Area.parse(cells.address)


def cells_at(sheet: Any, area: Area) -> Any:
    return sheet.range(area.a1())


def overlap(one: Area, other: Area) -> Area | None:
    top, left = max(one.top, other.top), max(one.left, other.left)
    area = Area(top, left, min(one.bottom, other.bottom), min(one.right, other.right))
    return area if area.height > 0 and area.width > 0 else None


def used_area(sheet: Any) -> Area:
    """The used range. Formatting alone can stretch that to the sheet's end, so a large one is cut to its contents."""
    area = area_of(sheet.used_range)
    if area.height * area.width <= CELLS_AT_ONCE:
        return area

    def last(first_edge: str, low: int, high: int) -> int:
        def blank_from(start: int) -> bool:
            return is_blank(cells_at(sheet, replace(area, **{first_edge: start})))

        return low + bisect_left(range(low + 1, high + 1), True, key=blank_from) if blank_from(high) else high

    return replace(area, bottom=last("top", area.top, area.bottom), right=last("left", area.left, area.right))


def strips(area: Area) -> Iterator[Area]:
    """The area, a few rows at a time."""
    step = max(CELLS_AT_ONCE // area.width, 1)
    for top in range(area.top, area.bottom + 1, step):
        yield replace(area, top=top, bottom=min(top + step - 1, area.bottom))


def read_values(sheet: Any, area: Area) -> Cells:
    name = sheet.name
    if area.height * area.width > MAX_CELLS:
        raise XlmineError(
            f'{area.a1()} on sheet "{name}" has more than {MAX_CELLS:,} cells. Select just the table, or delete the '
            "stray cells far below it or to its right."
        )
    rows: list[Sequence[Any]] = []
    empty = (None,) * area.width
    for strip in strips(area):
        progress.report(f"Reading {name}", len(rows) / area.height)
        cells = cells_at(sheet, strip)
        # Asking is far quicker than fetching the empty rows above a stray cell.
        rows += [empty] * strip.height if rows and not any(rows[-1]) and is_blank(cells) else _values(cells)
    return rows


def _values(cells: Any) -> Cells:
    return plain_rows(cells.options(ndim=2).value, lambda: as_rows(native(cells, "Value2")))


def contents(sheet: Any, area: Area) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each cell that holds anything, even an error or a formula that shows nothing."""
    for strip in strips(area):
        for row, texts in enumerate(as_rows(cells_at(sheet, strip).formula), strip.top):
            yield from ((row, column, str(text)) for column, text in enumerate(texts, strip.left) if text != "")


def formulas_matching(sheet: Any, test: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """The row and column of each formula that passes the test."""
    if native(sheet.used_range, "HasFormula") is False:
        return
    area = used_area(sheet)
    parts = [area]
    if area.height * area.width > CELLS_AT_ONCE and area.height > area.width:
        columns = (replace(area, left=column, right=column) for column in range(area.left, area.right + 1))
        parts = [column for column in columns if native(cells_at(sheet, column), "HasFormula") is not False]
    for part in parts:
        for row, column, text in contents(sheet, part):
            if text.startswith("=") and test(text) and native(cells_at(sheet, Area.cell(row, column)), "HasFormula"):
                yield row, column
