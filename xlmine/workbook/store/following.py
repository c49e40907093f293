"""Finding a model's table again, as a formula would: through renamed sheets and inserted rows and columns.

A hidden defined name points at the table, and the spreadsheet program keeps it up to date.
"""

from dataclasses import replace

from xlmine.data.area import MAX_ROWS, Area
from xlmine.workbook.interface import Readable, Source
from xlmine.workbook.store.models import Stored


def follow(book: Readable, stored: Stored, role: str, source: Source) -> Source:
    """Where `source` now is, with any rows added below it. `role` is "source", "test" or a key of `remember`."""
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
