"""Renaming sheets, with what refers to them."""

from collections.abc import Mapping, Sequence

from xlmine.errors import find
from xlmine.workbook.file.graft.book import Book
from xlmine.workbook.file.graft.formulas import formula_parts, renaming, rewrite_formulas


def rename_sheets(book: Book, renames: Mapping[str, str], added: Sequence[str]) -> None:
    """Do as `Changes.renames` says. `added` are the names of the sheets to come."""
    if not renames:
        return
    parts = book.sheet_parts()
    tabs = {old: tab for old in renames if (tab := book.tab(find("sheet", old, parts))) is not None}
    taken_over = {name.casefold() for name in (*added, *renames.values())}
    followed = {old: new for old, new in renames.items() if old.casefold() not in taken_over}
    for sheet, part in parts.items():
        if sheet in renames:
            book.strip(sheet, code_name=sheet in added)
        if seen := followed | ({sheet: renames[sheet]} if sheet in renames else {}):
            rewrite_formulas(book, formula_parts(book, [part]), renaming(seen))
    for name in book.names():
        scope = book.scope(name)
        own = {old: renames[old] for old, tab in tabs.items() if tab is scope}
        if seen := followed | own:
            name.text = renaming(seen)(name.text or "")
    for old, tab in tabs.items():
        tab.set("name", renames[old])
    for old, tab in tabs.items():
        if old not in followed:
            successor = book.tab(old)
            book.exchange(tab, book.new_tab(old) if successor is None else successor)
    book.recalculate_on_opening()
