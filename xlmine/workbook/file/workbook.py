"""A closed file as a workbook that tasks can write to."""

import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from lxml import etree

from xlmine.data.area import Area
from xlmine.data.table import Grid
from xlmine.errors import XlmineError
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.file.copy import copy_as_xlsx
from xlmine.workbook.file.graft.apply import graft
from xlmine.workbook.file.graft.book import Book
from xlmine.workbook.file.graft.formulas import formulas_using
from xlmine.workbook.file.graft.package import Package, expecting_sense
from xlmine.workbook.file.output import WRITABLE, check_writable, choose_output, explaining, replacing, spare_name
from xlmine.workbook.interface import Changes, ExcelTable, Source

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    etree.XMLSyntaxError,
    UnicodeDecodeError,
)


class FileWorkbook:
    live = False

    def __init__(self, path: Path | str, output: Path | str | None = None, in_place: bool = False) -> None:
        self._open(Path(path))
        self.written = False
        self.notes: list[str] = []
        """What the user should know about the file that was written."""
        self._chosen = output is not None or in_place
        with explaining(Path(output or path)):
            self.output = choose_output(self.path, None if output is None else Path(output), in_place)
            if self._chosen:
                check_writable(self.output)

    def _open(self, path: Path) -> None:
        self._file = ClosedFile(path)
        self.path, self.name = path, self._file.name
        self._stamp = _stamp(path)

    def sheet_names(self) -> list[str]:
        return self._file.sheet_names()

    def tables(self) -> list[ExcelTable]:
        return self._file.tables()

    def defined_names(self) -> dict[str, str]:
        return self._file.defined_names()

    def cells(self, sheet: str, area: Area | None = None) -> Grid:
        return self._file.cells(sheet, area)

    def selection(self) -> Source:
        return Source()

    def formulas_using(self, text: str) -> list[str]:
        if not self._takes_graft():
            return []
        with self._book(self.path) as book, expecting_sense():
            return formulas_using(book, text)

    def also_read(self, path: Path) -> None:
        if self.output.exists() and self.output.samefile(path) and self._chosen and self.output != self.path:
            raise XlmineError(f'"{self.output}" is read by this run. Write to another file.')

    def apply(self, changes: Changes) -> None:
        with explaining(self.output):
            check_writable(self.output)
            if _stamp(self.path) != self._stamp:
                self._open(self.path)
                raise XlmineError(f'"{self.name}" changed while xlmine was working, so nothing was written. Try again.')
            grafts, in_place = self._takes_graft(), self.output == self.path
            if in_place and not grafts:
                raise XlmineError(
                    f'"{self.name}" is not an ordinary Excel workbook inside. Save it from Excel as "Excel Workbook", '
                    "or write to a new file (-o)."
                )
            spare = spare_name(self.output) if self.output.exists() and not (self._chosen or self.written) else None
            with replacing(self.output, spare) as file, ExitStack() as stack:
                source: Path | IO[bytes] = self.path
                if not grafts:
                    source = stack.enter_context(tempfile.TemporaryFile())
                    changes = copy_as_xlsx(self._file, changes, source)
                book = stack.enter_context(self._book(source))
                if in_place and not self.written and book.flag("workbookProtection", "lockStructure"):
                    raise XlmineError(
                        f'The structure of "{self.name}" is protected, so its sheets cannot change. Turn off '
                        "Review > Protect Workbook, or write to a new file (-o)."
                    )
                notes = graft(book, changes)
                book.package.save(file)
        self.notes += notes
        if spare:
            self.notes.append(
                f'"{self.output.name}" already existed, and is kept as "{spare.name}". To gather results in one '
                "workbook, work in that workbook itself (--in-place)."
            )
        if not (grafts or self._file.is_text):
            self.notes.append(f'The new file has the values of "{self.name}", but not its formulas or formatting.')
        self.written = True
        self._open(self.output)

    def _takes_graft(self) -> bool:
        if self.path.suffix.lower() not in WRITABLE or not zipfile.is_zipfile(self.path):
            return False
        with self._archive(self.path) as archive, expecting_sense():
            package = Package(archive)
            return (package.find("", "officeDocument") or "").endswith(".xml") and not Book(package).strict

    @contextmanager
    def _book(self, source: Path | IO[bytes]) -> Iterator[Book]:
        with self._archive(source) as archive:
            yield Book(Package(archive))

    @contextmanager
    def _archive(self, source: Path | IO[bytes]) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(source) as archive:
                yield archive
        except _DAMAGE as problem:
            raise XlmineError(
                f'"{self.name}" is damaged ({problem}). Open it in Excel, save it under a new name, and use that.'
            ) from None


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
