"""What a worksheet holds besides its values."""

import re

from xlmine.data.area import column_number
from xlmine.errors import find
from xlmine.workbook.file.graft.book import Book
from xlmine.workbook.file.graft.formulas import whole_rows
from xlmine.workbook.interface import Contents

_FORMULA_CELL = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["'][^<>]*>\s*<(?:\w+:)?f[\s/>]""")
_UNFORMATTED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?![^<>]*\bs=["'][1-9])[^<>]*[^/]>\s*<(?:\w+:)?(?:v|f|is)\b""")


def contents_of(book: Book, sheet: str) -> Contents:
    package, parts = book.package, book.sheet_parts()
    part = parts[find("sheet", sheet, parts)]
    formulas, unformatted = set(), False
    for piece in whole_rows(package.original(part)):
        formulas |= {(int(row) - 1, column_number(letters.decode())) for letters, row in _FORMULA_CELL.findall(piece)}
        unformatted = unformatted or bool(_UNFORMATTED_CELL.search(piece))
    objects = 0
    for kind, related in package.related(part).values():
        if kind == "drawing" and package.has(related):
            objects += len(drawing := package.tree(related))
            unformatted = unformatted or len(drawing) > len(drawing.findall("*/{*}graphicFrame"))
        elif kind == "comments" and package.has(related):
            objects += len(package.tree(related).findall("{*}commentList/{*}comment"))
            unformatted = True
        elif kind == "pivotTable":
            objects += 1
    return Contents(formulas, objects, unformatted)
