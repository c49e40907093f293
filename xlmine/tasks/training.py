"""What the tasks that train a model share: its name, and the recipe that lets it be trained again."""

from dataclasses import asdict, replace
from typing import Any, TypeVar

from xlmine import saved
from xlmine.data.area import MAX_ROWS, Area
from xlmine.data.table import Table
from xlmine.errors import XlmineError
from xlmine.options import Options
from xlmine.workbook.interface import Source, Workbook

Request = TypeVar("Request")


def default_name(target: str, algorithm: str) -> str:
    return f"{target} {algorithm}"


def recipe(request: Any, table: Table, options: Options) -> saved.Json:
    """How to make this model again. `request` has `source` and `options`."""
    settled = replace(request, source=replace(request.source, sheet=table.sheet), options=options.changed())
    return {"request": asdict(settled), "address": table.address}


def restore(kind: type[Request], data: Any) -> Request:
    """A request from the plain data that a workbook kept of it."""
    import msgspec

    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as problem:
        raise XlmineError(
            f"The model's stored settings cannot be read ({problem}). Use the wizard once more."
        ) from None


def grown(book: Workbook, source: Source) -> Source:
    """`source` with the rows since added below it. Tables, names and whole sheets grow by themselves."""
    if source.table or source.range in book.defined_names():
        return replace(source, sheet=None)
    if not source.range or source.sheet not in book.sheet_names():
        return source
    area = Area.parse(source.range.rpartition("!")[2])
    below = book.cells(source.sheet, replace(area, top=area.bottom, bottom=MAX_ROWS - 1))
    bottom = area.bottom
    for number, row in enumerate(below.rows, below.top):
        if number == bottom + 1 and any(cell not in (None, "") for cell in row):
            bottom = number
    return replace(source, range=replace(area, bottom=bottom).a1())
