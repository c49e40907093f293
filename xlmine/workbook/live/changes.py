"""Changing a workbook in Excel: all of the changes, or none.

New sheets are rendered into a scratch file and copied in. Each step records how to undo it. Old sheets go last, when
nothing refers to them any more.
"""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from xlmine.sheets.render import Deferred, render
from xlmine.workbook.interface import Changes
from xlmine.workbook.live import excel as live_excel
from xlmine.workbook.live.excel import Undo, insist, tidy
from xlmine.workbook.live.quiet import Quiet
from xlmine.workbook.live.sheets import SheetChanges
from xlmine.workbook.live.writing import CellChanges
from xlmine.workbook.store.names import PREFIX


def apply_changes(book: Any, changes: Changes) -> None:
    token, quiet, undo = f"xlmine_{secrets.token_hex(4)}", Quiet(book.app), Undo()
    sheets, writer = SheetChanges(book, changes, token, quiet, undo), CellChanges(book, quiet, undo)
    manual = book.app.calculation == "manual"

    # What Excel would refuse halfway is refused before anything is touched.
    sheets.check()
    for new in changes.cells:
        writer.check(new, sheets.now_called(new.sheet))

    with live_excel.scratch_folder() as folder:
        scratch = folder / f"{token}.xlsx"
        deferred = render(changes.add, scratch, defer=True, date1904=writer.date1904) if changes.add else Deferred()
        with quiet:
            with undo:
                sheets.put_in_place(scratch)
                _define(book, {**deferred.names, **changes.names}, undo)
                writer.write(deferred.formulas, changes.texts, changes.cells)
                sheets.set_tabs()
                undo.pop_all()

            # The rest cannot be undone. The results are in the workbook, so a failure here does not remove them.
            _undefine(book, changes.names)
            insist(sheets.delete_old)
            writer.dress()
            if manual:
                tidy(writer.calculate)
            tidy(partial(sheets.activate, changes.activate))


def _defined(book: Any) -> dict[str, Any]:
    return {each.name.casefold(): each for each in book.names}


def _define(book: Any, names: Mapping[str, str | None], undo: Undo) -> None:
    existing = _defined(book)
    for name, target in names.items():
        if target is None:
            continue
        if (each := existing.get(name.casefold())) is not None:
            undo.add(setattr, each, "refers_to", each.refers_to)
            each.refers_to = f"={target}"
        else:
            each = book.names.add(name, f"={target}")
            undo.add(each.delete)
            if name.startswith(PREFIX):
                live_excel.hide_name(each)


def _undefine(book: Any, names: Mapping[str, str | None]) -> None:
    existing = _defined(book)
    for name, target in names.items():
        if target is None and name.casefold() in existing:
            insist(existing[name.casefold()].delete)
