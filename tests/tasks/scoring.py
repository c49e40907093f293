"""Workbooks to score, and reading the scores back with openpyxl."""

import openpyxl
import pandas as pd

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
