"""Columns that a model cannot learn from: keys, free text, and those that never vary."""

import re

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import learn
from xlmine.data.frames import is_score
from xlmine.data.values import tally

MAX_CATEGORIES = 1_000
"""A column with more is an input only on request."""
COUNTER = "Key: it only numbers the rows"
_NEARLY_ALL = 0.95
_SAMPLE = 200
_KEY_NAME = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|key|no|nr|num|number|code|index|row|ref|serial)\.?$|^id[^a-z]|[^aeiou]id$|#$)"
    r"|^Unnamed: 0$|[a-z](?:ID|Id|Key|No|Nr|Num|Number|Code)$|^Column A$"
)


def unfit_reason(series: pd.Series) -> str | None:
    """Why a column is no use as an input, or None. The reason's first word is its kind, such as "Key"."""
    return why_unfit(series, *learn(series))


def why_unfit(series: pd.Series, column: Column, values: np.ndarray) -> str | None:
    """As `unfit_reason`, for a column that has been learned already."""
    if is_score(series):
        return "Score: xlmine wrote this column, so it would give the answer away"
    if column.is_numeric:
        low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
        distinct = 0 if np.isnan(low) else 1 + (low < high)
    else:
        distinct = len(column.levels)
    if distinct == 0:
        return "Empty: every row is blank"
    if distinct == 1:
        gaps = (np.isnan(values) if column.is_numeric else values < 0).any()
        return f"Constant: every row {'that is not blank ' * bool(gaps)}has the same value"
    if column.is_numeric:
        return _numeric_key(column, values, low, high) if column.kind == "numeric" and column.whole else None
    filled = int(tally(values, distinct).sum()) if distinct > 2 else len(values)
    sample = column.levels[:: max(distinct // _SAMPLE, 1)]
    if distinct > max(filled / 4, 12) and sum(text.count(" ") + 1 for text in sample) >= 6 * len(sample):
        return "Free text: sentences, not categories"
    if 2 < distinct == len(values) or (filled >= 20 and distinct >= _NEARLY_ALL * filled):
        return _key(distinct, len(values))
    if distinct > MAX_CATEGORIES or distinct > max(len(values) / 2, 50):
        return f"Too many categories: {distinct:,} in {len(values):,} rows"
    return None


def _numeric_key(column: Column, values: np.ndarray, low: float, high: float) -> str | None:
    size = len(values)
    if size > 2 and high - low + 1 >= _NEARLY_ALL * size and _KEY_NAME.search(column.name):
        distinct = len(pd.unique(values))
        if distinct >= _NEARLY_ALL * size:
            return _key(distinct, size)
    # Ages and years may also go up by one, but they start elsewhere.
    counts = size >= 10 and high - low + 1 == size and (low == 1 or 1000 <= low < 1700 or low > 2200)
    return COUNTER if counts and (np.diff(values) == 1).all() else None


def _key(distinct: int, size: int) -> str:
    return f"Key: {'every' if distinct == size else 'nearly every filled'} row has its own value"
