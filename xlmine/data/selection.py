"""Which columns and rows of a table a model learns from, and why the others are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import learn
from xlmine.data.frames import named, typed
from xlmine.data.kinds import kind_of
from xlmine.data.labels import label
from xlmine.data.rows import Examples, Rows
from xlmine.data.usable_columns import COUNTER, unfit_reason, why_unfit
from xlmine.data.values import Cells, tally
from xlmine.errors import XlmineError, find, fold, listing

__all__ = ["Scalar", "Selection", "find_columns", "select", "select_inputs", "unfit_reason"]

MAX_CLASSES = 100
MAX_INPUTS = 2_000
_FEW_CLASSES, _MOST_NUMBERED_CLASSES = 12, 30
_BY_YOU = "Left out by you"

Scalar = str | int | float | bool
Names = Sequence[str] | str
"""Column names, or one text that lists them with commas."""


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


def find_columns(wanted: Names, names: Sequence[str]) -> list[str]:
    """The columns meant. In a text, a comma separates names unless it is part of one."""
    if not isinstance(wanted, str):
        return [find("column", label(name), names) for name in wanted]
    known = {tuple(map(fold, name.split(","))): name for name in names}
    parts, longest, found = wanted.split(","), max(map(len, known), default=1), []
    while parts:
        runs = (tuple(map(fold, parts[:size])) for size in range(longest, 0, -1))
        run = next((run for run in runs if run in known), None)
        if run or parts[0].strip():
            found.append(known[run] if run else find("column", label(parts[0]), names))
        del parts[: len(run) if run else 1]
    return found


def select_inputs(
    frame: pd.DataFrame, inputs: Names | None = None, ignore: Names = (), target: str | None = None
) -> tuple[Rows, dict[str, str]]:
    """The input columns of a frame, typed or raw, and the reason for each column left out."""
    frame = typed(named(frame))[0]
    names = frame.columns.tolist()
    chosen = None if inputs is None else set(find_columns(inputs, names))
    ignored = set(find_columns(ignore or (), names))
    if chosen is not None and target in chosen:
        raise XlmineError(f'"{target}" is the target, so it cannot be an input too. Take it off the list (--inputs).')
    excluded, read = {}, {}
    for name in names:
        if name in ignored or (chosen is not None and name not in chosen):
            excluded[name] = _BY_YOU
        elif name != target:
            read[name] = learn(frame[name])
            if chosen is None and (reason := why_unfit(frame[name], *read[name])):
                excluded[name] = reason
    excluded.pop(target, None)
    if read.keys() <= excluded.keys():
        # With nothing else to go on, 1, 2, 3... is a quantity, such as a month or a dose.
        excluded = {name: reason for name, reason in excluded.items() if reason != COUNTER}
    kept = [found for name, found in read.items() if name not in excluded]
    if not kept:
        raise XlmineError(_no_input(excluded))
    if len(kept) > MAX_INPUTS:
        raise XlmineError(f"A model takes at most {MAX_INPUTS:,} inputs, not {len(kept):,}. Choose some (--inputs).")
    columns, values = zip(*kept, strict=True)
    return Rows(columns, values, len(frame)), excluded


def select(
    frame: pd.DataFrame, target: str, inputs: Names | None = None, ignore: Names = (), numeric_target: bool = False
) -> Selection:
    """The examples in a frame, typed or raw, for predicting `target`."""
    raw = named(frame)
    target = find("column", label(target), raw.columns.tolist())
    frame, warnings = typed(raw)
    column, y = learn(frame[target], categorical=not numeric_target)
    labelled = ~np.isnan(y) if column.is_numeric else y >= 0
    if not labelled.any():
        raise XlmineError(f'"{target}" is blank in every row, so there is nothing to learn. Choose another target.')
    if numeric_target:
        _check_quantity(column, y[labelled])
    else:
        _check_classes(column, kind_of(frame[target]), int(labelled.sum()))
        if frame[target].dtype.kind in "iuf" and len(column.levels) > _FEW_CLASSES:
            warnings.append(
                f'Each of the {len(column.levels)} numbers in "{target}" is taken as a class of its own. If they are '
                "amounts and not codes, use Estimate."
            )
    class_values = () if numeric_target else _class_values(raw[target], column, y)
    if blanks := len(y) - int(labelled.sum()):
        count = "1 row has" if blanks == 1 else f"{blanks:,} rows have"
        warnings.append(f'{count} a blank "{target}", and {"is" if blanks == 1 else "are"} left out of training.')
        frame, y = frame[labelled], y[labelled]
    rows, excluded = select_inputs(frame, inputs, ignore, target)
    return Selection(Examples(rows, column, y), labelled, class_values, excluded, warnings)


def _no_input(excluded: dict[str, str]) -> str:
    if not excluded:
        return "There is no input to learn from: the table has no other column. Add some, or choose another range."
    reasons = "; ".join(f'"{name}" ({reason.split(":")[0].lower()})' for name, reason in list(excluded.items())[:8])
    return (
        f"No usable input is left: {reasons}{'; and more' * (len(excluded) > 8)}. Add columns that describe the rows, "
        "or name those to use all the same (--inputs)."
    )


def _check_quantity(column: Column, y: np.ndarray) -> None:
    if not column.is_numeric:
        raise XlmineError(
            f'"{column.name}" holds text, such as {listing(column.levels[:2])}, and not numbers. '
            "Use Classify to predict a category."
        )
    if y.min() == y.max():
        raise XlmineError(
            f'"{column.name}" is {column.show(y[0])} in every row, so there is nothing to learn. Choose another target.'
        )


def _check_classes(column: Column, held: str | None, size: int) -> None:
    name, count = column.name, len(column.levels)
    if count == 1:
        raise XlmineError(
            f'"{name}" has only one class, "{column.levels[0]}", so there is nothing to tell apart. '
            "Add rows of another class, or choose another target."
        )
    if held in ("numeric", "date"):
        fractions = any("." in level for level in column.levels)
        scattered = count > size / 2 and count > (3 if fractions else 10)
        numbered = any(column.levels == tuple(map(str, range(first, first + count))) for first in (0, 1))
        if scattered or count > (_FEW_CLASSES if fractions else MAX_CLASSES if numbered else _MOST_NUMBERED_CLASSES):
            codes = f' If they are codes, say so (--kind "{name}=categorical").' * (count <= MAX_CLASSES)
            raise XlmineError(
                f'"{name}" is continuous, with {count:,} different values, and Classify predicts a category. '
                f"Use Estimate to predict a number, or first put it into bins with Explore (--write-binned).{codes}"
            )
    if count > MAX_CLASSES:
        raise XlmineError(
            f'"{name}" has {count:,} classes, and the limit is {MAX_CLASSES}. Group them, or choose another target.'
        )
    if count == size >= 10:
        raise XlmineError(f'Every row has its own "{name}", so there are no classes to learn. Choose another target.')


def _class_values(series: pd.Series, column: Column, y: np.ndarray) -> tuple[Scalar, ...]:
    """The commonest value of each class."""
    codes, found = Cells(series).distinct
    classes = np.full(len(found) + 1, -1)
    classes[codes] = y
    values: dict[int, Scalar] = {}
    for index in np.argsort(-tally(codes, len(found)), kind="stable").tolist():
        value = found[index].item() if isinstance(found[index], np.generic) else found[index]
        if (code := int(classes[index])) >= 0:
            if series.dtype == object and column.levels[code] in ("TRUE", "FALSE"):
                value = series.iloc[int(np.argmax(codes == index))]
                value = value if isinstance(value, str) else bool(value)
            plain = isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value))
            values.setdefault(code, value if plain else column.levels[code])
    return tuple(values[code] for code in range(len(column.levels)))
