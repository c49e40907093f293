"""Columns of scores and of source cells as the lines of a CSV file that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from xlmine.data.labels import label

_FORMULA_START = re.compile(r"\0\s*[-+=@]")
"""In a column's texts, each led by a NUL."""
_FORMULA = re.compile(r"\s*[-+=@]")
_HARMLESS = re.compile(r"\s*(?:-+|[-+]\s?[$€£¥]?\s?[\d.,' ]*\d(?:[eE][-+]?\d+)?\s?[%$€£¥]?)\s*")
"""A signed number, or a dash that stands for a blank."""


class CsvLines:
    def __init__(self, separator: str) -> None:
        self.separator = separator
        self._special = (separator, '"', "\n", "\r")

    def __call__(self, columns: Iterable[Any]) -> list[str]:
        """A line for each row, without its ending."""
        return list(map(self.separator.join, zip(*map(self._column, columns), strict=True)))

    def _column(self, values: Any) -> Sequence[str]:
        values = values if isinstance(values, np.ndarray) else np.array(values, object)
        if values.dtype.kind in "iu":
            return list(map(str, values.tolist()))
        if values.dtype.kind == "f":
            # A tree has few different scores, and spelling a number is slow.
            codes, distinct = pd.factorize(values)
            return np.array([*map(self._number, distinct.tolist()), ""], object)[codes].tolist()
        texts = values.tolist()
        if pd.api.types.infer_dtype(values, skipna=False) != "string":
            texts = list(map(self._text, texts))
        joined = "\0" + "\0".join(texts)
        if any(mark in joined for mark in self._special) or _FORMULA_START.search(joined):
            guarded = {text: self._guarded(text) for text in set(texts)}
            texts = list(map(guarded.__getitem__, texts))
        return texts

    def _number(self, number: float) -> str:
        """Semicolons separate values where the comma is the decimal mark."""
        text = f"{number:.15g}"
        return text.replace(".", ",") if self.separator == ";" else text

    def _text(self, cell: Any) -> str:
        if isinstance(cell, str):
            return cell
        if cell is None or cell != cell:
            return ""
        return self._number(cell) if isinstance(cell, float) else label(cell)

    def _guarded(self, text: str) -> str:
        """An apostrophe keeps a spreadsheet from running text as a formula."""
        if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
            text = "'" + text
        if any(mark in text for mark in self._special):
            return '"' + text.replace('"', '""') + '"'
        return text
