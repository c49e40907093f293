"""The Models sheet: a linked index of a workbook's models, with the models themselves in hidden columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from xlmine.data.area import Area
from xlmine.sheets import layout, theme
from xlmine.sheets.sheet import Link, Sheet

ROLE = "Models"
_HEADERS = ("Model", "Sheets", "Predicts", "Algorithm", "Rows", "Trained", "Source", "Name in formulas")
_FORMATS = {"Rows": theme.COUNT, "Trained": theme.DATE_TIME}
_LAST = layout.LEFT + len(_HEADERS) - 1
_MAX_WIDTH = 36


@dataclass(frozen=True)
class Entry:
    name: str
    defined_name: str
    """What formulas call it."""
    task: str
    algorithm: str
    target: str | None
    rows: int
    trained: datetime | None
    """By the clock of the computer that trained it."""
    sheets: Mapping[str, str]
    """Role -> sheet name."""
    source: str | None = None
    color: str = theme.BLUE
    """That of its tabs."""
    problem: str | None = None
    """Why nothing is known of it but its name."""


def build(entries: Sequence[Entry], stored: Sequence[Sequence[Any]]) -> tuple[Sheet, dict[str, str], list[Area]]:
    """The sheet, where its links lead, and the cells of each `stored` column."""
    sentence = (
        "The models stored in this workbook; click a sheet's name to go there. Hidden columns hold the models "
        "themselves, so keep this sheet. It is written afresh at each change, and keeps nothing that you type on it."
    )
    sheet = layout.new_sheet(ROLE, "Models", sentence, _LAST)
    for column, header in enumerate(_HEADERS, layout.LEFT):
        align = "right" if header in _FORMATS else "left"
        sheet.put(layout.TOP, column, header, theme.HEADER.but(align=align, indent=1))
        sheet.widen(column, layout.text_width(header, bold=True) + 4)
    sheet.freeze = (layout.TOP + 1, 0)
    row = layout.TOP + 1
    for entry in entries:
        row = _put_entry(sheet, row, entry)
    # Below the index as well as beside it, so that deleting a row of the index harms no model.
    areas = []
    for column, cells in enumerate(stored, _LAST + 2):
        sheet.hidden_columns.add(column)
        areas.append(Area(row + 1, column, row + max(len(cells), 1), column))
        for index, value in enumerate(cells, row + 1):
            sheet.put(index, column, value, theme.PLAIN.but(align="fill"))
    return sheet, {name: name for entry in entries for name in entry.sheets.values()}, areas


def _put_entry(sheet: Sheet, top: int, entry: Entry) -> int:
    links = [Link(name, name) for name in entry.sheets.values()]
    predicts = "Cannot be read" if entry.problem else entry.target or "Clusters"
    facts = (predicts, entry.algorithm, entry.rows or None, entry.trained, entry.source, entry.defined_name)
    height = max(len(links), 1)
    columns: list[Sequence[Any]] = [[entry.name], links, *([fact] for fact in facts)]
    for column, (header, values) in enumerate(zip(_HEADERS, columns, strict=True), layout.LEFT):
        for index in range(height):
            value = values[index] if index < len(values) else None
            style = (theme.LINK if isinstance(value, Link) else theme.PLAIN).but(
                format=_FORMATS.get(header),
                align="right" if header in _FORMATS else "left",
                indent=1,
                wrap=isinstance(value, str),
                bottom=theme.GREY if index == height - 1 else None,
            )
            if column == layout.LEFT:
                style = style.but(bold=True, fill=theme.tint(entry.color, 0.18))
            sheet.put(top + index, column, value, style)
            needed = layout.text_width(layout.shown(value, style.format), style.bold) + 3.5
            sheet.widen(column, min(needed, _MAX_WIDTH))
    return top + height
