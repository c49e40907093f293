"""Taking new columns into the table or filter that they adjoin, so that sorting keeps each row together."""

import re
from dataclasses import replace

from xlmine.data.area import Area
from xlmine.sheets.render_cells import column_values
from xlmine.workbook.file.graft.package import Element, append
from xlmine.workbook.interface import NewCells

_PLAIN_HEADER = re.compile(r"(?!.*_x[0-9A-Fa-f]{4}_)[^\x00-\x1f\ufffe\uffff]{1,255}")


def widened(old: Area, new: Area) -> Area:
    """`old` with the columns of `new`, if those start on its first row and directly to its right."""
    return replace(old, right=new.right) if (new.top, new.left) == (old.top, old.right + 1) else old


def widen_table(table: Element, cells: NewCells, new: Area) -> bool:
    """Returns False if the cells adjoin the table but cannot be part of it."""
    old = Area.parse(table.get("ref"))
    if new.left != old.right + 1 or new.top > old.bottom or new.bottom < old.top:
        return True
    columns = table.find("{*}tableColumns")
    taken = {column.get("name").casefold() for column in columns}
    if table.get("headerRowCount") == "0":
        unused = (f"Column{n}" for n in range(1, new.width + len(taken) + 1) if f"column{n}" not in taken)
        headers = list(unused)[: new.width]
    else:
        blocks = sorted((block for block in cells.blocks if block.top == old.top), key=lambda block: block.left)
        headers = [column_values(column, old.top, 0, 1)[0] for block in blocks for column in block.columns]
    usable = {text.casefold() for text in headers if isinstance(text, str) and _PLAIN_HEADER.fullmatch(text)} - taken
    fits = new.top == old.top and new.bottom <= old.bottom and table.get("tableType", "worksheet") == "worksheet"
    if not fits or len(usable) != new.width:
        return False
    for number, header in enumerate(headers, max(int(column.get("id")) for column in columns) + 1):
        append(columns, "tableColumn", id=str(number), name=header)
    columns.set("count", str(len(columns)))
    for element in (table, *table.iter("{*}autoFilter", "{*}sortState")):
        element.set("ref", replace(Area.parse(element.get("ref")), right=new.right).a1())
    return True
