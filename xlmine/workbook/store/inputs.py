"""Keeping what the user put into a sheet's input cells when the sheet is written again."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from xlmine.data.area import Area
from xlmine.sheets import theme
from xlmine.sheets.render_cells import plain, serial
from xlmine.sheets.sheet import Formula, Input, Sheet
from xlmine.workbook.interface import Readable


def defaults(sheet: Sheet) -> dict[str, tuple[int, int, Any]]:
    """Each input's row, column and first value."""
    return {
        each.key: (int(each.row), int(each.column), _comparable(_at(sheet, each.row, each.column)))
        for each in sheet.inputs
    }


def edited(book: Readable, sheet: str, recorded: Mapping[str, tuple[int, int, Any]]) -> dict[str, Any]:
    """Key -> value, for the inputs that no longer hold what xlmine put there."""
    if not recorded:
        return {}
    rows, columns, _ = zip(*recorded.values(), strict=True)
    grid = book.cells(sheet, Area(min(rows), min(columns), max(rows), max(columns)))
    now = {key: grid_value(grid, row, column) for key, (row, column, _) in recorded.items()}
    return {key: plain(value) for key, value in now.items() if _comparable(value) != recorded[key][2]}


def grid_value(grid: Any, row: int, column: int) -> Any:
    row, column = row - grid.top, column - grid.left
    return grid.rows[row][column] if 0 <= row < len(grid.rows) and 0 <= column < len(grid.rows[row]) else None


def with_edits(sheet: Sheet, edits: Mapping[str, Any]) -> Sheet:
    """A copy of `sheet` that holds each edit which its input still allows."""
    cells = dict(sheet.cells)
    for each in sheet.inputs:
        for value in _allowed(sheet, each, edits[each.key]) if each.key in edits else ():
            cells[each.row, each.column] = (value, cells.get((each.row, each.column), (None, theme.INPUT))[1])
    return replace(sheet, cells=cells)


def all_allowed(sheet: Sheet, edits: Mapping[str, Any]) -> bool:
    """Whether `with_edits` keeps everything that was typed. A cell that was only cleared holds nothing to keep."""
    cells = {each.key: each for each in sheet.inputs}
    return all(value is None or (key in cells and _allowed(sheet, cells[key], value)) for key, value in edits.items())


def _allowed(sheet: Sheet, cell: Input, value: Any) -> list[Any]:
    """The value as the input would hold it, or nothing."""
    if area := cell.choices:
        places = (
            (row, column) for row in range(area.top, area.bottom + 1) for column in range(area.left, area.right + 1)
        )
        choices = (_at(sheet, *place) for place in places)
        # Picking the text "1" from a list enters the number 1.
        return [choice for choice in choices if _spelled(choice) == _spelled(value)][:1]
    if cell.low is None and cell.high is None:
        return [value]
    number = _comparable(value)
    if not isinstance(number, int | float) or isinstance(number, bool) or (cell.whole and number % 1):
        return []
    return [value] if (cell.low is None or number >= cell.low) and (cell.high is None or number <= cell.high) else []


def _at(sheet: Sheet, row: int, column: int) -> Any:
    value = sheet.cells.get((row, column), (None,))[0]
    return value.value if isinstance(value, Formula) else value


def _comparable(value: Any) -> Any:
    """As JSON holds it, to the 15 digits that Excel keeps."""
    value = plain(value)
    value = serial(value) if isinstance(value, date) else value
    if isinstance(value, float):
        return float(f"{value:.14g}")
    return value if value is None or isinstance(value, int | str) else str(value)


def _spelled(value: Any) -> str:
    value = _comparable(value)
    return (f"{value:.14g}" if isinstance(value, float) else str(value)).casefold()
