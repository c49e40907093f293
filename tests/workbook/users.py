"""A user at work on a workbook, closed or in the emulated Excel, and the invented customers in it."""

from contextlib import contextmanager

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.utils import get_column_letter

from tests.support import emulated
from tests.workbook.books import edit, rename_sheet
from xlmine.data.area import Area
from xlmine.workbook.file.workbook import FileWorkbook


def customers(rows, first=1, scrambled=False):
    """Monthly contracts and short tenures leave. `scrambled` rows have answers that go with nothing."""
    random = np.random.default_rng(first)
    tenure, monthly = random.integers(1, 73, rows), random.random(rows) < 0.5
    leaves = (monthly & (tenure < 40)) ^ (random.random(rows) < 0.08)
    return pd.DataFrame(
        {
            "Customer ID": [f"C{number:05}" for number in range(first, first + rows)],
            "Tenure": tenure,
            "Contract": np.where(monthly, "Monthly", "Yearly"),
            "Left": np.where(random.random(rows) < 0.5 if scrambled else leaves, "Yes", "No"),
        }
    )


def save(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return path


class AtFile:
    """Edits through openpyxl, which leaves defined names as they were, except that `rename` mends them."""

    def __init__(self, path):
        self.path = path

    @property
    def book(self):
        return FileWorkbook(self.path, in_place=True)

    def put(self, sheet, top, left, rows):
        def change(book):
            for row, values in enumerate(rows, top + 1):
                for column, value in enumerate(values, left + 1):
                    book[sheet].cell(row, column, value)

        edit(self.path, change)

    def rename(self, old, new):
        edit(self.path, lambda book: rename_sheet(book, old, new))

    def insert_column(self, sheet, column):
        edit(self.path, lambda book: book[sheet].insert_cols(column + 1))

    def visible(self):
        return [sheet.title for sheet in openpyxl.load_workbook(self.path) if sheet.sheet_state == "visible"]


class AtExcel:
    def __init__(self, excel):
        self.api, self.book = excel.api, excel.book

    def put(self, sheet, top, left, rows):
        area = Area(top, left, top + len(rows) - 1, left + len(rows[0]) - 1)
        self.api.Sheets(sheet).Range(area.a1()).Value = rows if area.height * area.width > 1 else rows[0][0]

    def rename(self, old, new):
        self.api.Sheets(old).Name = new

    def insert_column(self, sheet, column):
        letter = get_column_letter(column + 1)
        self.api.Sheets(sheet).Range(f"{letter}:{letter}").Insert()

    def visible(self):
        return [name for name in self.book.sheet_names() if self.api.Sheets(name).Visible == -1]


@contextmanager
def user_of(path, where):
    """`where` is "file" or "live"."""
    if where == "file":
        yield AtFile(path)
    else:
        with emulated.excel(path) as excel:
            yield AtExcel(excel)


def append(user, sheet, frame):
    user.put(sheet, len(user.book.cells(sheet).rows), 0, frame.values.tolist())


def texts_on(book, sheet):
    return {cell for row in book.cells(sheet).rows for cell in row if isinstance(cell, str)}
