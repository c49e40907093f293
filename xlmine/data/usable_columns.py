"""Columns that a model cannot learn from: keys, identifiers, descriptions, and those that never vary."""

import re

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import learn
from xlmine.data.identifiers import is_identifier
from xlmine.data.parts import tally
from xlmine.notices import Notice, Severity

MAX_CATEGORIES = 1_000
"""A column with more is an input only on request."""
KEY, COUNTER, IDENTIFIER = "key", "counter", "identifier"
KEYS = (KEY, COUNTER, IDENTIFIER)
"""The codes of the reasons that mean: this column says which row, or whose, it is."""
_NEARLY_ALL = 0.95
_SAMPLE = 200
_KEY_NAME = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|key|no|nr|num|number|code|index|row|ref|serial)\.?$|^id[^a-z]|[^aeiou]id$|#$)"
    r"|^Unnamed: 0$|[a-z](?:ID|Id|Key|No|Nr|Num|Number|Code)$|^Column A$"
)


def reason(code: str, sentence: str) -> Notice:
    """Why a column is left out. The sentence starts with the kind of reason and a colon, and has no full stop."""
    return Notice(code, sentence, severity=Severity.NOTE)


def unfit_reason(series: pd.Series) -> Notice | None:
    """Why a column is no use as an input, or None."""
    return why_unfit(series, *learn(series))


def is_key(series: pd.Series) -> bool:
    """Whether a column says which row, or whose, each is."""
    found = unfit_reason(series)
    return found is not None and found.code in KEYS


def why_unfit(series: pd.Series, column: Column, values: np.ndarray) -> Notice | None:
    """As `unfit_reason`, for a column that has been learned already."""
    if column.is_numeric:
        low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
        distinct = 0 if np.isnan(low) else 1 + (low < high)
    else:
        distinct = len(column.levels)
    if distinct == 0:
        return reason("empty", "Empty: every row is blank")
    if distinct == 1:
        gaps = (np.isnan(values) if column.is_numeric else values < 0).any()
        return reason("constant", f"Constant: every row {'that is not blank ' if gaps else ''}has the same value")
    if column.is_numeric:
        found = _numeric_key(column, values, low, high) if column.kind == "numeric" and column.whole else None
    else:
        found = _too_varied(column, values)
    if found and found.code != "too-many-categories":
        return found
    return as_identifier(values) if is_identifier(column, values) else found


def as_identifier(values: np.ndarray) -> Notice:
    """The reason for a column that has been found to identify its rows, once each or again and again."""
    distinct = len(pd.unique(values))
    if distinct >= _NEARLY_ALL * len(values):
        return _key(distinct, len(values))
    return reason(IDENTIFIER, f"Identifier: it names {distinct:,} people or things, and new rows will bring others")


def _too_varied(column: Column, values: np.ndarray) -> Notice | None:
    distinct = len(column.levels)
    if distinct <= 2:
        return None
    counts = tally(values, distinct)
    filled, sample = int(counts.sum()), column.levels[:: max(distinct // _SAMPLE, 1)]
    words = sum(text.count(" ") + 1 for text in sample) / len(sample)
    if distinct > max(filled / 4, 12) and words >= 6:
        return reason("free-text", "Free text: sentences, not categories")
    if distinct == len(values) or (filled >= 20 and distinct >= _NEARLY_ALL * filled):
        return _key(distinct, len(values))
    if distinct > max(filled / 20, 50) and words >= 4 and np.mean(counts == 1) >= 1 / 3:
        return reason("free-text", f"Descriptions: {distinct:,} different ones, many of which occur only once")
    if distinct > MAX_CATEGORIES or distinct > max(filled / 2, 50):
        rows = "rows" if filled == len(values) else "filled rows"
        return reason("too-many-categories", f"Too many categories: {distinct:,} in {filled:,} {rows}")
    return None


def _numeric_key(column: Column, values: np.ndarray, low: float, high: float) -> Notice | None:
    size = len(values)
    if size > 2 and high - low + 1 >= _NEARLY_ALL * size and _KEY_NAME.search(column.name):
        distinct = len(pd.unique(values))
        if distinct >= _NEARLY_ALL * size:
            return _key(distinct, size)
    # Ages and years may also go up by one, but they start elsewhere.
    counts = size >= 10 and high - low + 1 == size and (low == 1 or 1000 <= low < 1700 or low > 2200)
    return reason(COUNTER, "Key: it only numbers the rows") if counts and (np.diff(values) == 1).all() else None


def _key(distinct: int, size: int) -> Notice:
    return reason(KEY, f"Key: {'every' if distinct == size else 'nearly every filled'} row has its own value")
