"""Changing a workbook in Excel: all of the changes, or none.

New sheets are rendered into a scratch file, and copied in under passing names. Each later step records how to undo
it. Old sheets go last, when nothing refers to them any more.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, time, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from xlmine import progress
from xlmine.data.area import MAX_COLUMNS, MAX_ROWS, Area, cell_name
from xlmine.errors import XlmineError, find
from xlmine.sheets import theme
from xlmine.sheets.render import Deferred, render
from xlmine.sheets.render_cells import block_height, column_values, fitted, serial
from xlmine.sheets.sheet import Formula
from xlmine.sheets.theme import Style
from xlmine.workbook.interface import Changes, NewCells
from xlmine.workbook.live import excel as live_excel
from xlmine.workbook.live.cells import cells_at, contents, formulas_matching, strips
from xlmine.workbook.live.excel import insist, native
from xlmine.workbook.store.names import PREFIX

_QUIET = {"screen_updating": False, "display_alerts": False, "enable_events": False, "calculation": "manual"}
_WIDEST = 60
_MOMENTS = (date, time, timedelta)


def apply_changes(book: Any, changes: Changes) -> None:
    edit = _Edit(book, changes)
    edit.check()
    with live_excel.scratch_folder() as folder:
        scratch = folder / f"{edit.token}.xlsx"
        deferred = render(changes.add, scratch, defer=True, date1904=edit.date1904) if changes.add else Deferred()
        with _quiet(book.app):
            with edit.undo:
                edit.stage(scratch)
                edit.swap()
                edit.define({**deferred.names, **changes.names})
                edit.fill(deferred)
                edit.undo.pop_all()
            edit.finish()


@contextmanager
def _quiet(app: Any) -> Iterator[None]:
    """No redrawing, questions, event macros or recalculation; then each as it was, whatever happens."""
    with ExitStack() as restore:
        for setting, value in _QUIET.items():
            restore.callback(_try, partial(setattr, app, setting, getattr(app, setting)))
            setattr(app, setting, value)
        yield


def _try(action: Callable[[], object]) -> None:
    """A step of tidying up. If it fails, the other steps still run, and the first error is the one that is reported."""
    try:
        insist(action)
    except Exception:
        logging.getLogger(__name__).exception("Excel refused a step of tidying up")


class _Edit:
    def __init__(self, book: Any, changes: Changes) -> None:
        self.book, self.changes, self.undo = book, changes, ExitStack()
        self.token = f"xlmine_{secrets.token_hex(4)}"
        self.date1904, self.spills = bool(native(book, "Date1904")), live_excel.spills(book)
        self.active = book.sheets.active.name
        self.names = [sheet.name for sheet in book.sheets]
        known = {name.casefold(): name for name in self.names}
        self.replaced = {i: known[key] for i, new in enumerate(changes.add) if (key := new.name.casefold()) in known}
        """Position in `changes.add` -> the name of the sheet that it replaces."""
        removed = {known[name.casefold()] for name in changes.remove if name.casefold() in known}
        self.removed = sorted(removed - set(self.replaced.values()))
        self.written: list[tuple[Any, Style]] = []

    def check(self) -> None:
        """Refuse, before anything is touched, what Excel would refuse halfway."""
        if (self.changes.add or self.removed) and native(self.book, "ProtectStructure"):
            raise XlmineError(
                f'The structure of "{self.book.name}" is protected, so no sheet can be added or removed. '
                "Turn off Review, Protect Workbook, and try again."
            )
        for new in self.changes.cells:
            sheet = self._sheet_of(new)
            if native(sheet, "ProtectContents"):
                raise XlmineError(f'Sheet "{new.sheet}" is protected. Unprotect it, or write to a new sheet.')
            if live_excel.is_filtered(sheet):
                # Excel puts an array's values in the wrong rows while some are filtered out.
                raise XlmineError(f'Sheet "{new.sheet}" is filtered. Clear the filter, or write to a new sheet.')
            self._check_empty(sheet, new)

    def _check_empty(self, sheet: Any, new: NewCells) -> None:
        for block in new.blocks:
            if height := block_height(block):
                area = Area(block.top, block.left, block.top + height - 1, block.left + len(block.columns) - 1)
                if area.bottom >= MAX_ROWS or area.right >= MAX_COLUMNS:
                    raise XlmineError(f'Sheet "{new.sheet}" has no room beside the table. Write to a new sheet.')
                cells = cells_at(sheet, area)
                if not live_excel.is_blank(cells):
                    for row, column, _ in contents(sheet, area):
                        raise new.refusal(row, column)
                    if not live_excel.on_mac():
                        # The cells that a formula spills into have no formula of their own.
                        raise new.refusal(area.top, area.left)
                if native(cells, "MergeCells") is not False:
                    raise XlmineError(
                        f'{area.a1()} on sheet "{new.sheet}" has merged cells. Unmerge them, or write to a new sheet.'
                    )

    def _sheet_of(self, new: NewCells) -> Any:
        return self.book.sheets[find("sheet", new.sheet, self.names)]

    def _undo(self, action: Callable[..., object], *arguments: object) -> None:
        self.undo.callback(_try, partial(action, *arguments))

    def stage(self, path: Path) -> None:
        """Copy the new sheets in, each before the one that it replaces."""
        self._undo(self._activate, self.active)
        if not self.changes.add:
            return
        self._undo(self._delete_sheets, "new")
        app = self.book.app
        try:
            scratch = app.books.open(path, update_links=False, add_to_mru=False)
            for index, new in enumerate(self.changes.add):
                progress.report(f"Copying {new.name} into Excel", index / len(self.changes.add))
                sheet = scratch.sheets[new.name]
                sheet.name = self._passing("new", index)
                if index in self.replaced:
                    sheet.copy(before=self.book.sheets[self.replaced[index]])
                else:
                    sheet.copy(after=self.book.sheets[-1])
        finally:
            _try(lambda: [book.close() for book in list(app.books) if book.name == path.name])

    def swap(self) -> None:
        """Give the new sheets their names, and whatever pointed at an old sheet."""
        for index, name in self.replaced.items():
            self._rename(name, self._passing("old", index))
        if self.replaced:
            self._repoint()
        for index, new in enumerate(self.changes.add):
            self._rename(self._passing("new", index), new.name)

    def _passing(self, age: str, index: int | str = "") -> str:
        return f"{self.token}_{age}{index}"

    def _rename(self, old: str, new: str) -> None:
        self.book.sheets[old].name = new
        self._undo(lambda: setattr(self.book.sheets[new], "name", old))

    def _repoint(self) -> None:
        """Excel's references follow a sheet when it is renamed, and would turn to #REF! when it is deleted."""
        old, new = self._passing("old"), self._passing("new")

        def stale(formula: str) -> bool:
            return old in formula

        for sheet in self.book.sheets:
            name = sheet.name
            if not name.startswith(self.token) and name not in self.removed and any(formulas_matching(sheet, stale)):
                self._undo(live_excel.replace_in_formulas, sheet, new, old, self.spills)
                live_excel.replace_in_formulas(sheet, old, new, self.spills)
                for place in formulas_matching(sheet, stale):
                    raise XlmineError(
                        f'The formula in {cell_name(*place)} on sheet "{name}" uses a sheet that is being replaced, '
                        "and cannot be updated. Unprotect that sheet and clear its filter, then try again."
                    )
        for each in self.book.names:
            if old in (target := each.refers_to) and self.token not in each.name:
                self._undo(setattr, each, "refers_to", target)
                each.refers_to = target.replace(old, new)

    def define(self, names: Mapping[str, str | None]) -> None:
        existing = self._defined()
        for name, target in names.items():
            if target is None:
                continue
            if (each := existing.get(name.casefold())) is not None:
                self._undo(setattr, each, "refers_to", each.refers_to)
                each.refers_to = f"={target}"
            else:
                each = self.book.names.add(name, f"={target}")
                self._undo(each.delete)
                if name.startswith(PREFIX):
                    live_excel.hide_name(each)

    def _defined(self) -> dict[str, Any]:
        return {each.name.casefold(): each for each in self.book.names}

    def fill(self, deferred: Deferred) -> None:
        """Add the formulas that could not be copied, and the cells on sheets that stay."""
        for index, each in enumerate(deferred.formulas):
            progress.report("Adding formulas", index / len(deferred.formulas))
            self._write(self.book.sheets[each.sheet], each.row, each.column, each.texts, formulas=True)
        for text in self.changes.texts:
            cell = cells_at(self.book.sheets[text.sheet], Area.cell(text.row, text.column))
            self._undo(setattr, cell, "value", self._entry(cell.value))
            cell.value = self._entry(text.text)
        for new in self.changes.cells:
            sheet = self._sheet_of(new)
            # The user may have typed there since the first check.
            self._check_empty(sheet, new)
            tables = {table.name: table.range.address for table in sheet.tables}
            try:
                for block in new.blocks:
                    for column, (values, style) in enumerate(zip(block.columns, block.styles, strict=True), block.left):
                        self._fill_column(sheet, block.top, column, column_values(values, block.top), style)
            finally:
                # Excel takes cells beside a table into it. That is undone first, or it would refill their headers.
                self._undo(_resize_tables, sheet, tables)

    def _fill_column(self, sheet: Any, top: int, column: int, values: list[Any], style: Style) -> None:
        if not values:
            return
        cells = cells_at(sheet, Area(top, column, top + len(values) - 1, column))
        style = fitted(style, next((value for value in values if isinstance(value, _MOMENTS)), values[0]))
        # Formats come first: a cell that is formatted as text would show a formula, not its result.
        self._undo(setattr, cells, "number_format", cells.number_format or "General")
        cells.number_format = style.format or "General"
        self._undo(cells.clear_contents)
        for formulas, group in groupby(values, lambda value: isinstance(value, Formula)):
            run = [self._entry(value) for value in group]
            if any(entry is not None for entry in run):
                self._write(sheet, top, column, run, formulas)
            top += len(run)
        self.written.append((cells, style))

    def _entry(self, value: Any) -> Any:
        if isinstance(value, Formula):
            return value.text
        if isinstance(value, _MOMENTS):
            return serial(value, self.date1904)
        # Excel parses what it is given: without the apostrophe, 007 would be 7, 1/2 a date and =1+1 a formula.
        return f"'{value}" if isinstance(value, str) else value

    def _write(self, sheet: Any, top: int, column: int, entries: Sequence[Any], formulas: bool) -> None:
        kind = "value"
        if formulas:
            # Other formulas are written for Excel 2016, and must mean what they mean there.
            kind = "formula2" if self.spills and "XLMINE_" in entries[0] else "formula"
        for strip in strips(Area(top, column, top + len(entries) - 1, column)):
            progress.report("Writing cells", (strip.top - top) / len(entries))
            part = entries[strip.top - top : strip.bottom - top + 1]
            setattr(cells_at(sheet, strip), kind, part[0] if len(part) == 1 else [[entry] for entry in part])

    def finish(self) -> None:
        """What cannot be undone. By now the results are in the workbook, so a failure here does not remove them."""
        existing = self._defined()
        for name, target in self.changes.names.items():
            if target is None and name.casefold() in existing:
                insist(existing[name.casefold()].delete)
        insist(partial(self._delete_sheets, "old", self.removed))
        for cells, style in self.written:
            _try(partial(_dress, cells, style))
        _try(partial(self._activate, self.changes.activate or self.active))

    def _delete_sheets(self, age: str, others: Sequence[str] = ()) -> None:
        for name in [sheet.name for sheet in self.book.sheets]:
            if name.startswith(self._passing(age)) or name in others:
                self.book.sheets[name].delete()

    def _activate(self, name: str) -> None:
        for sheet in self.book.sheets:
            if sheet.name == name and sheet.visible in (True, -1):
                sheet.activate()


def _resize_tables(sheet: Any, addresses: Mapping[str, str]) -> None:
    for table in sheet.tables:
        if table.range.address != (address := addresses[table.name]):
            table.resize(sheet.range(address))


def _dress(cells: Any, style: Style) -> None:
    """The look of new cells on a sheet of the user's. Their column may grow wider, never narrower."""
    if style.bold:
        cells.font.bold = True
    if style.color != theme.INK:
        cells.font.color = style.color
    if style.fill:
        cells.color = style.fill
    if style.align:
        cells.horizontal_alignment = style.align
    width = cells.column_width
    cells.columns.autofit()
    cells.column_width = max(width, min(cells.column_width + 1, _WIDEST))
