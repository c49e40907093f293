"""A clean table, and ways to save rows as people do."""

import csv
import io
from datetime import date, timedelta

import numpy as np
import xlsxwriter

import xlmine
from xlmine.data.table import Grid, Reading
from xlmine.data.tabulating import tabulate
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.interface import Source
from xlmine.workbook.reading import read

HEADER = ["Customer", "City", "Age", "Income", "Rate", "Joined", "Member", "Buys"]


def people(size=40):
    random = np.random.default_rng(0)
    return [
        [
            f"C{number:03}",
            ["Zürich", "São Paulo", "Köln", "Paris, TX"][random.integers(4)],
            age := int(random.integers(18, 80)),
            int(random.integers(100_000, 9_000_000)) / 100,
            int(random.integers(1, 99)) / 100,
            date(2023, 1, 1) + timedelta(int(random.integers(700))),
            bool(random.integers(2)),
            "Yes" if age + random.integers(30) > 65 else "No",
        ]
        for number in range(size)
    ]


def changed(rows, **changes):
    """Each named column's cells, through a function of the cell and its row."""
    return [
        [changes.get(name, lambda cell, _: cell)(cell, number) for name, cell in zip(HEADER, row, strict=True)]
        for number, row in enumerate(rows)
    ]


def save_xlsx(path, rows=None, cells=None, **sheets):
    with xlsxwriter.Workbook(
        path, {"default_date_format": "yyyy-mm-dd", "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        for name, content in (sheets or {"Data": rows}).items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content):
                sheet.write_row(number, 0, row)
        for address, value in (cells or {}).items():
            sheet.write(address, value)
    return path


def save_csv(path, rows, separator=",", encoding="utf-8", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def table_in(path, *wanted, reading=None, like=(), **source):
    return read(ClosedFile(path), Source(**source), reading, wanted, like)


def table_of(rows, *wanted, like=(), **reading):
    width = max(map(len, rows))
    return tabulate(
        Grid([[*row, *[None] * (width - len(row))] for row in rows]), "Data", Reading(**reading), wanted, like
    )


def column_of(cells, **reading):
    """One column of a table, and the table's warnings. Its first cell is B2."""
    table = table_of([["Side", "Value"], *(["ab"[n % 2], cell] for n, cell in enumerate(cells))], **reading)
    return table.frame["Value"], table.warnings


def model_of(table):
    """What a model learned, apart from how its table spelled things."""
    data = xlmine.fit(table.frame, "Buys", "naive-bayes").to_dict()
    for column in data["inputs"]:
        for key in ("notation", "unit", "forms", "header"):
            column.pop(key, None)
    return data
