"""Finding the formulas that use a name or a sheet, and marking those whose sheet has gone as Excel would."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from xml.sax.saxutils import escape

from xlmine.data.area import quote_sheet
from xlmine.workbook.file.graft.book import Book

_SHOWN_PER_SHEET = 5
_FORMULA_START = re.compile(rb"[<:]f(?:ormula[12]?)?[ >]")
_FORMULA = re.compile(r"(<(?:\w+:)?f(?:ormula[12]?)?(?: [^<>]*)?>)([^<]+)(?=</)")
_CELL = re.compile(r"""<(?:\w+:)?c\b[^<>]*?\br=["']([A-Z]+\d+)["'][^<>]*>\s*$""")
_ROW_END = re.compile(rb".*</(?:\w+:)?row>", re.DOTALL)
_TEXT = r'"[^"]*"'


def whole_rows(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A worksheet cut into pieces that end where a row does."""
    rest = b""
    for piece in pieces:
        end = len(rest) + found.end() if (found := _ROW_END.match(piece)) else 0
        rest += piece
        if end:
            yield rest[:end]
            rest = rest[end:]
    yield rest


def _on_sheet(name: str) -> str:
    return rf"(?<![\w.\]'])(?:{re.escape(quote_sheet(name))}|{re.escape(name)})!"


def mentions(text: str) -> Callable[[str], bool]:
    """A test of whether a formula uses this defined name or sheet."""
    use = re.compile(rf"{_TEXT}|({_on_sheet(text)}|(?<![\w.\[']){re.escape(text)}(?![\w.(!\]']))", re.IGNORECASE)
    return lambda formula: any(each[1] for each in use.finditer(formula))


def formulas_using(book: Book, text: str) -> list[str]:
    uses = mentions(text)
    found: list[str] = []
    for sheet, part in book.sheet_parts().items():
        places: dict[str, None] = {}
        for piece in filter(_FORMULA_START.search, whole_rows(book.package.original(part))):
            xml = piece.decode(errors="replace")
            for formula in _FORMULA.finditer(xml):
                if uses(html.unescape(formula[2])):
                    cell = _CELL.search(xml, max(formula.start() - 200, 0), formula.start())
                    places[f"{sheet}!{cell[1]}" if cell else f"{sheet}!(a rule)"] = None
                    if len(places) == _SHOWN_PER_SHEET:
                        break
            if len(places) == _SHOWN_PER_SHEET:
                break
        found += places
    return found


def break_references(book: Book, sheets: Iterable[str]) -> bool:
    """Turn references to deleted sheets into #REF!. Excel would take them for links to a missing file.

    Returns whether any sheet or chart had one.
    """
    cells = r"(?:#REF!|[$A-Z0-9]+(?::[$A-Z0-9]+)?(?![\w.])|[\w.]+)"
    use = re.compile(rf"{_TEXT}|((?:{'|'.join(map(_on_sheet, sheets))}){cells})", re.IGNORECASE)

    def broken(formula: str) -> str:
        return use.sub(lambda found: "#REF!" if found[1] else found[0], formula)

    def element(found: re.Match[str]) -> str:
        after = broken(before := html.unescape(found[2]))
        return found[0] if after == before else found[1] + escape(after)

    def mended(piece: bytes) -> bytes:
        if not _FORMULA_START.search(piece):
            return piece
        return _FORMULA.sub(element, piece.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    for name in book.names():
        name.text = broken(name.text or "")
    package = book.package
    charts = (part for part in package.reachable() if re.search(r"charts/chart[^/]*\.xml$", part) and package.has(part))
    parts = [*book.sheet_parts().values(), *charts]
    affected = [part for part in parts if any(mended(piece) != piece for piece in whole_rows(package.original(part)))]
    for part in affected:
        package.put(part, map(mended, whole_rows(package.pieces(part))))
    return bool(affected)
