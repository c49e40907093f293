"""Workbooks to score, and reading the scores back with openpyxl."""

import shutil
import subprocess

import openpyxl
import pandas as pd

from tests.support.needs import missing
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store


def workbook(path, **frames):
    """A sheet per frame, in which every text is a text."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, frame in frames.items():
        sheet = book.create_sheet(name)
        for row in [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
    book.save(path)
    return path


def stored_in(path, model, frame, name="Model"):
    """A workbook with `frame` on its Data sheet and `model` stored in it, open for changes in place."""
    book = FileWorkbook(workbook(path, Data=frame), in_place=True)
    book.apply(Store(book).save(name, model, [], {}))
    return book


def table_on(sheet, header="Row"):
    """The table below the first row that holds `header`."""
    rows = list(sheet.iter_rows(values_only=True))
    top = next(number for number, row in enumerate(rows) if header in row)
    frame = pd.DataFrame(rows[top + 1 :], columns=rows[top], dtype=object).replace({"": None})
    return frame.loc[:, frame.columns.notna()].dropna(how="all").infer_objects()


def scores_in(path, sheet="Scores"):
    """The scores on this sheet or, if there is none, beside the data."""
    book = openpyxl.load_workbook(path, data_only=True)
    return table_on(book[sheet]) if sheet in book else table_on(book["Data"], "Rank")


def recalculated_in(locale, path):
    """The values that LibreOffice gives under another locale, for a workbook that holds none of its own."""
    program = shutil.which("soffice") or missing("LibreOffice (soffice) is not installed")
    profile = path.parent / "profile"
    (profile / "user").mkdir(parents=True)
    (profile / "user" / "registrymodifications.xcu").write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">'
        f'<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>{locale}</value></prop></item></oor:items>'
    )
    command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", path.parent / locale, path], check=True, capture_output=True, timeout=600)
    return openpyxl.load_workbook(path.parent / locale / path.name, data_only=True)
