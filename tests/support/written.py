"""Reading back, with openpyxl, what xlmine wrote."""

from itertools import takewhile

import openpyxl

from xlmine.sheets.render import render
from xlmine.sheets.render_target import NewSheet


def values(path):
    return openpyxl.load_workbook(path, data_only=True)


def locate(sheet, text, after=0):
    """The first cell below row `after` that holds exactly `text`."""
    return next(cell for row in sheet.iter_rows(min_row=after + 1) for cell in row if cell.value == text)


def table(sheet, header, after=0, skip=0):
    """The rows, as dicts, of the table that has this `header`, from that column to the right."""
    corner = locate(sheet, header, after)
    rows = sheet.iter_rows(min_row=corner.row, min_col=corner.column, values_only=True)
    headers = list(takewhile(lambda value: value is not None, next(rows)))
    body = takewhile(lambda row: any(value is not None for value in row[: len(headers)]), list(rows)[skip:])
    return [dict(zip(headers, row, strict=False)) for row in body]


def text(sheet):
    return "\n".join(cell for row in sheet.iter_rows(values_only=True) for cell in row if isinstance(cell, str))


def write_workbook(sheets, path):
    """A workbook of these sheets, each named by its role."""
    links = {sheet.role: sheet.role for sheet in sheets}
    render([NewSheet(sheet.role, sheet, links=links) for sheet in sheets], path)
