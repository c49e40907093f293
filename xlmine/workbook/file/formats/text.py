"""A CSV, TSV or other delimited text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.area import MAX_COLUMNS, MAX_ROWS
from xlmine.data.block import as_array
from xlmine.errors import XlmineError
from xlmine.workbook.file.formats.sparse import Patch
from xlmine.workbook.interface import ExcelTable

MAX_TEXT_BYTES = 2**30
SHEET = "Data"
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1250", "cp1251", "cp1252", "cp1253",
    "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "cp932", "cp949", "gb18030", "big5hkscs", "mac-roman",
)  # fmt: skip
"""What Windows, Excel and a Mac save text in."""
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)')
_SAMPLE_ROWS = 200
_CELLS_AT_ONCE = 200_000


class TextFile:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        self.sheet_names = [SHEET]
        self.defined_names: dict[str, str] = {}
        self.lengths: list[int] = []
        """How many values each row has, as far as they have been read."""
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise XlmineError(
                f'"{path.name}" is larger than the limit of {MAX_TEXT_BYTES // 2**30} GB. Use a part of it.'
            )
        progress.report(f"Reading {path.name}")
        self._data = data = path.read_bytes()
        self._encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        if self._encoding is None:
            raise XlmineError(
                f'"{path.name}" is neither a workbook nor text in a known encoding. Save the table as .xlsx or as '
                "CSV UTF-8."
            )
        start = self._decoded(io.BytesIO(data)).read(2**20)
        if start.lstrip()[:1] in ("<", "{") and re.match(r'\s*(?:<(?:\?xml|!doctype|html|table)|\{\s*")', start, re.I):
            raise XlmineError(f'"{path.name}" holds a web page, XML or JSON, not rows of values. Save it as CSV.')
        self._declared = declared = _DECLARED.match(start)
        self.separator = declared[1] if declared else max(_SEPARATORS, key=lambda each: _regularity(start, each))

    def _decoded(self, source: io.BytesIO) -> io.TextIOWrapper:
        return io.TextIOWrapper(source, self._encoding, newline="")

    def tables(self) -> list[ExcelTable]:
        return []

    def patches(self, _: str) -> Iterator[Patch]:
        source = io.BytesIO(self._data)
        lines = islice(self._decoded(source), bool(self._declared), None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        self.lengths, rows, width = [], [], 1
        try:
            for row in reader:
                rows.append(row)
                self.lengths.append(len(row))
                width = max(width, len(row))
                if width * len(rows) >= _CELLS_AT_ONCE:
                    progress.report(f"Reading {self._name}", source.tell() / len(self._data))
                    yield self._patch(rows, width)
                    rows, width = [], 1
        except csv.Error:
            raise XlmineError(
                f'Row {len(self.lengths) + 1:,} of "{self._name}" has a quotation mark that is not closed where its '
                'value ends, or a value too long for a cell. Mend the row: a " inside quotes is written twice.'
            ) from None
        yield self._patch(rows, width)

    def _patch(self, rows: list[list[str]], width: int) -> Patch:
        for size, most, what in ((len(self.lengths), MAX_ROWS, "rows"), (width, MAX_COLUMNS, "columns")):
            if size > most:
                raise XlmineError(
                    f'"{self._name}" has more than {most:,} {what}, the limit of a sheet. Use a part of it.'
                )
        cells = as_array([row if len(row) == width else row + [""] * (width - len(row)) for row in rows])
        # Equal texts share one object, which halves the memory.
        codes, texts = pd.factorize(cells.ravel())
        return Patch.of(np.asarray(texts)[codes].reshape(cells.shape), len(self.lengths) - len(rows), 0)


def _regularity(start: str, separator: str) -> tuple[int, bool]:
    """How many of the first rows it cuts into the same number of values, with a bonus for cutting all of them.

    `csv.Sniffer` is misled by titles and by decimal commas.
    """
    lengths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
        lengths.update(len(row) for row in islice(reader, _SAMPLE_ROWS) if len(row) > 1)
    return max(lengths.values(), default=0) + lengths.total(), separator == "," and not lengths
