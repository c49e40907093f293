"""A DataFrame's columns as `Rows`: the one way that training and scoring read a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.frames import named, notation_of
from xlmine.data.kinds import kind_of, read_as
from xlmine.data.labels import label
from xlmine.data.rows import Rows
from xlmine.data.values import Categories, Cells, Habit
from xlmine.errors import find

__all__ = ["Encoded", "describe", "encode", "label", "learn"]


@dataclass(frozen=True, eq=False)
class Encoded:
    rows: Rows
    unseen: tuple[np.ndarray, ...]
    """Per column: where a filled cell counts as blank, being a new category or not a number."""


def learn(series: pd.Series, categorical: bool = False) -> tuple[Column, np.ndarray]:
    """The column that a series is, and its values as `Rows` holds them. `categorical` takes even numbers as labels."""
    kind = kind_of(series)
    read = read_as(Cells(series), "categorical" if categorical and kind != "ordered" else kind, {})
    if isinstance(read, Categories):
        return Column(str(series.name), read.kind, tuple(read.levels)), read.codes
    whole = series.dtype.kind in "iu" or not (read.values > np.floor(read.values)).any()
    notation = read.notation.strip(".") or notation_of(series, read.kind)
    return Column(str(series.name), read.kind, whole=whole, notation=notation), read.values


def describe(series: pd.Series, categorical: bool = False) -> Column:
    return learn(series, categorical)[0]


def encode(frame: pd.DataFrame, columns: Sequence[Column]) -> Encoded:
    """Read `columns` from a frame, typed or raw, matching them by name."""
    frame = named(frame)
    names = frame.columns.tolist()
    present, values, unseen = set(names), [], []
    for column in columns:
        cells = Cells(frame[column.name if column.name in present else find("column", label(column.name), names)])
        if column.is_numeric:
            read = cells.measures(column.kind, Habit(learned=column.notation))
            found = read.values, read.strays
        else:
            found = cells.codes_among(column.levels)
        values.append(found[0])
        unseen.append(found[1])
    return Encoded(Rows(tuple(columns), tuple(values), len(frame)), tuple(unseen))
