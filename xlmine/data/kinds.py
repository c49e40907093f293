"""Which kind a column is, going by its cells."""

import re

import numpy as np
import pandas as pd

from xlmine.data.columns import Kind
from xlmine.data.numbers import is_code
from xlmine.data.values import PLACEHOLDERS, READERS, Categories, Cells, Habit, Measures, tally

_TRIED = 200
_FEW_CELLS = 3
_FEW_VALUES = 10
_RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|[-–] ?\d+|(?:or )?more)")


def kind_of(series: pd.Series) -> Kind | None:
    """The kind that a column's dtype declares, if it declares one."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "ordered" if series.dtype.ordered else "categorical"
    if series.dtype.kind == "M" or isinstance(series.dtype, pd.PeriodDtype):
        return "date"
    return "numeric" if series.dtype.kind in "iufm" else "categorical" if series.dtype.kind == "b" else None


def read_as(cells: Cells, kind: Kind | None, habits: dict[str, Habit]) -> Measures | Categories:
    """The cells as this kind or, given none, as the kind that fits them. `habits` go by kind."""
    if kind in ("numeric", "date"):
        return cells.measures(kind, habits.get(kind, Habit()))
    if kind is None and (likeliest := _likeliest(cells)):
        measures = cells.measures(likeliest, habits.get(likeliest, Habit()))
        if _fits(cells, measures):
            return measures
    return cells.categories(kind or "categorical")


def _likeliest(cells: Cells) -> Kind | None:
    """From some of the values, to spare reading a million names as numbers."""
    numbers, codes, others = cells.parts
    counts, step = tally(codes, len(others)), max(len(others) // _TRIED, 1)
    tried = [(others[index], counts[index] * step) for index in range(0, len(others), step)]
    numeric, dated = (
        sum(count for value, count in tried if not np.isnan(READERS[kind](value)).all()) for kind in ("numeric", "date")
    )
    numeric += np.count_nonzero(~np.isnan(numbers))
    words = sum(count for value, count in tried if value and str(value).casefold() not in PLACEHOLDERS)
    if max(numeric, dated) * 4 <= words or not (numeric or dated):
        return None
    return "date" if dated >= numeric else "numeric"


def _fits(cells: Cells, measures: Measures) -> bool:
    _, codes, others = cells.parts
    if measures.kind == "numeric" and _holds_codes(cells, measures):
        return False
    strays = int(measures.strays.sum())
    if not strays:
        return True
    known = measures.values[~np.isnan(measures.values)]
    share = strays / (strays + len(known))
    words = [others[code] for code in np.unique(codes[measures.strays]).tolist() if code >= 0]
    few = strays <= _FEW_CELLS and share <= 0.25
    distinct = len(pd.unique(known))
    if distinct <= _FEW_VALUES:
        # 0, 1, 2 and "3+" are a scale, and so are 1, 2, 3 and a frequent "Other".
        return (few or share <= 0.01) and not any(_RANGE.fullmatch(str(word)) for word in words)
    return few or share <= 0.1 or (len(words) <= 3 and share <= 0.5 and distinct > 2 * _FEW_VALUES)


def _holds_codes(cells: Cells, measures: Measures) -> bool:
    """007 is not 7. A rare 05 among other numbers is a slip, though."""
    _, codes, others = cells.parts
    if not others or (measures.values % 1 > 0).any():
        return False
    padded = [index for index, value in enumerate(others) if is_code(value)]
    if any(len(others[index]) > 2 for index in padded):
        return True
    return bool(tally(codes, len(others))[padded].sum() > min(_FEW_CELLS, cells.size // 20))
