"""A file on disk, in any format that xlmine reads."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineWorkbook

from xlmine.data.area import Area
from xlmine.data.table import Grid
from xlmine.errors import XlmineError, find
from xlmine.workbook.interface import ExcelTable


class ClosedFile:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.name = self.path.name
        if not self.path.is_file():
            raise XlmineError(f'There is no file "{self.path}".')
        self.is_text = self.path.suffix.lower() in (".csv", ".tsv", ".txt")

    def sheet_names(self) -> list[str]:
        return ["Data"] if self.is_text else CalamineWorkbook.from_path(self.path).sheet_names

    def tables(self) -> list[ExcelTable]:
        return []

    def defined_names(self) -> dict[str, str]:
        if self.path.suffix.lower() not in (".xlsx", ".xlsm"):
            return {}
        import zipfile

        from lxml import etree

        with zipfile.ZipFile(self.path) as package:
            names = etree.fromstring(package.read("xl/workbook.xml")).iter("{*}definedName")
        return {n.get("name"): n.text or "" for n in names if n.get("localSheetId") is None}

    def cells(self, sheet: str, area: Area | None = None) -> Grid:
        sheet = find("sheet", sheet, self.sheet_names())
        if self.is_text:
            text = self.path.read_text("utf-8-sig")
            rows = list(csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text[:999].count)))
        else:
            rows = CalamineWorkbook.from_path(self.path).get_sheet_by_name(sheet).to_python(skip_empty_area=False)
        if area is None:
            return Grid(rows)
        return Grid([row[area.left : area.right + 1] for row in rows[area.top : area.bottom + 1]], area.top, area.left)

    def typed_cells(self, sheet: str) -> Grid:
        return self.cells(sheet)
