"""A DataFrame's columns as `Rows`: the one way that training and scoring read a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine.data.columns import EPOCH, Column
from xlmine.data.rows import Rows
from xlmine.errors import find


@dataclass(frozen=True, eq=False)
class Encoded:
    rows: Rows
    unseen: tuple[np.ndarray, ...]
    """Per column: where a filled cell counts as blank, being a new category or not a number."""


def label(value: object) -> str:
    """A cell's value as a category: 1, 1.0 and "1" are one label, and so are True and "true"."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return f"{value:.15g}" if isinstance(value, float) else str(value).strip()


def describe(series: pd.Series, categorical: bool = False) -> Column:
    """The column that a typed series is; `categorical` takes even numbers as labels."""
    name = str(series.name)
    if not categorical and series.dtype.kind in "iufM":
        kind = "date" if series.dtype.kind == "M" else "numeric"
        values = _numbers(series)
        return Column(name, kind, whole=bool(np.all(np.nan_to_num(values) % 1 == 0)))  # type: ignore[arg-type]
    coded = series.astype("category").cat.remove_unused_categories()
    levels = tuple(dict.fromkeys(label(value) for value in coded.cat.categories))
    return Column(name, "ordered" if coded.cat.ordered else "categorical", levels)


def encode(frame: pd.DataFrame, columns: Sequence[Column]) -> Encoded:
    """Read `columns` from a frame, typed or raw, matching them by name."""
    values, unseen = [], []
    for column in columns:
        series = frame[find("column", column.name, map(str, frame.columns))]
        if column.is_numeric:
            values.append(_numbers(series))
            unseen.append(np.isnan(values[-1]) & series.notna().to_numpy())
        else:
            codes, found = pd.factorize(series)
            position = {level: code for code, level in enumerate(column.levels)}
            values.append(np.array([*(position.get(label(v), -1) for v in found), -1], np.int32)[codes])
            unseen.append((values[-1] < 0) & (codes >= 0))
    return Encoded(Rows(tuple(columns), tuple(values), len(frame)), tuple(unseen))


def _numbers(series: pd.Series) -> np.ndarray:
    if series.dtype.kind == "M":
        return ((series - EPOCH) / pd.Timedelta(days=1)).to_numpy(float)
    return pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
