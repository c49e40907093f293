"""Which columns and rows of a table a model learns from, and why the others are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine.data.encoding import describe, encode
from xlmine.data.rows import Examples, Rows
from xlmine.errors import find

Scalar = str | int | float | bool


@dataclass(frozen=True, eq=False)
class Selection:
    examples: Examples
    labelled: np.ndarray
    """Which of the table's rows have a target, and so are in `examples`."""
    class_values: tuple[Scalar, ...]
    """Each class as the table held it (1, not "1"), so that predictions compare equal to the target."""
    excluded: dict[str, str]
    """Column name -> why it is not an input."""
    warnings: list[str]


def unfit_reason(series: pd.Series) -> str | None:
    """Why a typed column is no use as an input (a key, constant or empty), or None."""
    distinct = series.nunique()
    if distinct <= 1:
        return "Constant: every row has the same value" if distinct else "Empty: every row is blank"
    if distinct == len(series) and (series.dtype.kind == "O" or str(series.name).lower().endswith("id")):
        return "Key: every row has its own value"
    return None


def select_inputs(
    frame: pd.DataFrame, inputs: Sequence[str] | None = None, ignore: Sequence[str] = (), target: str | None = None
) -> tuple[Rows, dict[str, str]]:
    """The input columns of a frame, and the reason for each column left out."""
    names = [str(name) for name in frame.columns if name != target]
    chosen = None if inputs is None else {find("column", name, names) for name in inputs}
    ignored = {find("column", name, names) for name in ignore}
    excluded = {}
    for name in names:
        if name in ignored or (chosen is not None and name not in chosen):
            excluded[name] = "Left out by you"
        elif chosen is None and (reason := unfit_reason(frame[name])):
            excluded[name] = reason
    return encode(frame, [describe(frame[name]) for name in names if name not in excluded]).rows, excluded


def select(
    frame: pd.DataFrame,
    target: str,
    inputs: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    numeric_target: bool = False,
) -> Selection:
    """The examples in a frame, typed or raw, for predicting `target`."""
    target = find("column", target, map(str, frame.columns))
    labelled = frame[target].notna().to_numpy()
    frame = frame[labelled]
    column = describe(frame[target], categorical=not numeric_target)
    y = encode(frame, [column]).rows.values[0]
    first = np.empty(0, int) if numeric_target else np.unique(y, return_index=True)[1]
    rows, excluded = select_inputs(frame, inputs, ignore, target)
    return Selection(Examples(rows, column, y), labelled, tuple(frame[target].iloc[first].tolist()), excluded, [])
