"""A trial of the add-in in a hidden Excel of its own, on a scratch workbook: classify, copy sheets, call a function."""

import math
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from xlmine import bundled
from xlmine.errors import XlmineError
from xlmine.excel import places, policies
from xlmine.excel.check import Check, fault, note, passed, use_closed_files
from xlmine.excel.connect import address_of, attach
from xlmine.excel.functions import answer
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.workbook.interface import Source
from xlmine.workbook.live import excel as live_excel
from xlmine.workbook.live.workbook import LiveWorkbook
from xlmine.workbook.store.models import Store

_SAMPLE, _SHEET, _TARGET = "campaign.xlsx", "Customers", "Response"
_AS_THE_USER_SET = 2


@contextmanager
def own_excel(workbook: Path) -> Iterator[tuple[Any, LiveWorkbook]]:
    """A copy of the workbook in a new, hidden Excel, as xlwings and as the ribbon's wizards see it.

    The user's own Excel is left alone, and nothing is saved.
    """
    live_excel.excel_engine()
    with live_excel.scratch_folder() as folder, live_excel.plain_errors():
        copy = shutil.copyfile(workbook, folder / f"xlmine test {secrets.token_hex(4)}{workbook.suffix}")
        app = live_excel.load_xlwings().App(visible=False, add_book=False)
        try:
            book = app.books.open(copy)
            yield book, attach(address_of(book.name, book.app.hwnd or 0))
        finally:
            app.quit()


def self_test() -> Iterator[Check]:
    doing = "start Excel"
    try:
        with own_excel(bundled.folder("workbooks") / _SAMPLE) as (book, live):
            yield passed(f"Excel {book.app.version} starts, and xlmine can reach it.")
            if places.system() == "win32":
                yield from _startup_folder(Path(book.app.startup_path))
            doing = "classify a sample and copy the sheets"
            yield _classify(book, live)
            doing = "call a worksheet function"
            yield _call(book, live) if live.has_functions else note("Worksheet functions need Excel for Windows.")
    except Exception as error:
        reason = error if isinstance(error, XlmineError) else repr(error)
        remedy = "Start desktop Excel once by hand, answer what it asks, and close it."
        yield fault(f"The self-test could not {doing}. {reason}", remedy)


def _startup_folder(folder: Path) -> Iterator[Check]:
    if not (folder / places.ADDIN).exists():
        yield fault(f"This Excel loads its add-ins from {folder}.", f'Run: xlmine install --to "{folder}"')


def _classify(book: Any, live: LiveWorkbook) -> Check:
    outcome = classify(live, ClassifyRequest(target=_TARGET, source=Source(_SHEET), algorithm="naive-bayes"))
    missing = [name for name in outcome.sheets if name not in live.sheet_names()]
    charts = sum(len(sheet.charts) for sheet in book.sheets)
    if missing or not charts:
        lost = ", ".join(missing) or "the charts"
        return fault(f"Excel lost {lost} in copying the sheets.", f"Instead, {use_closed_files()}")
    return passed(f"A sample was classified, and {len(outcome.sheets)} sheets were copied in with their charts.")


def _call(book: Any, live: LiveWorkbook) -> Check:
    stored, [table] = Store(live).load(None), [each for each in live.tables() if each.sheet == _SHEET]
    expected = answer("confidence", stored.model, live.cells(_SHEET, table.area).rows)[1][0]
    # An Excel that a program starts does not load its start-up folder, and runs every macro unless told otherwise.
    # Where that folder is not trusted, the user's own settings would have the hidden Excel wait for an answer.
    if policies.trusts_startup_folder():
        book.app.api.AutomationSecurity = _AS_THE_USER_SET
    book.app.books.open(places.addin())
    cell = book.sheets[_SHEET].range((1, table.area.right + 3))
    header, first = (replace(table.area, top=row, bottom=row).a1() for row in (table.area.top, table.area.top + 1))
    cell.formula = f"=XLMINE_CONFIDENCE({stored.entry.defined_name},{first},{header})"
    book.app.calculate()
    result = cell.options(err_to_str=True).value
    if isinstance(result, float) and math.isclose(result, expected):
        return passed("XLMINE_CONFIDENCE gives the same number in a cell as xlmine does.")
    remedy = f"Python did not answer. The reason may be in {places.log()}; antivirus software can also block it."
    if result == "#NAME?":
        remedy = "Excel did not run the add-in. Allow add-ins and macros in File, Options, Trust Center."
    return fault(f"XLMINE_CONFIDENCE gave {result} instead of {expected:.4f}.", remedy)
