"""Raw columns to a typed DataFrame, with warnings about whatever had to be decided."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data import dates
from xlmine.data.columns import NOTATIONS, Column, Kind
from xlmine.data.kinds import kind_of, read_as
from xlmine.data.labels import column_names, label, tidy
from xlmine.data.ordering import has_order
from xlmine.data.values import Categories, Cells, Habit, Measures
from xlmine.errors import XlmineError, listing

_NOTATIONS, _SCORES = "xlmine_notations", "xlmine_scores"
_SHOWN = 5
_NOUNS = {"numeric": "number", "date": "date"}


class _Notes(dict[str, str]):
    """Column name -> a note on it. They ride in a frame's `attrs`, which pandas copies for every column taken."""

    def __deepcopy__(self, _: object) -> Self:
        return self


def notation_of(series: pd.Series, kind: str) -> str:
    """How the text was spelled that a typed column came from."""
    notation = series.attrs.get(_NOTATIONS, {}).get(series.name, "")
    return notation if notation in NOTATIONS[kind] else ""


def mark_scores(frame: pd.DataFrame, names: Sequence[str]) -> None:
    """Note the columns that hold a model's earlier answers."""
    if names:
        frame.attrs[_SCORES] = _Notes.fromkeys(names, "")


def is_score(series: pd.Series) -> bool:
    return series.name in series.attrs.get(_SCORES, ())


@dataclass(frozen=True)
class Typing:
    """What is known of the columns before their cells are read."""

    place: Callable[[str, int], str]
    """Where a column's n-th cell is, for messages."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    like: Mapping[str, Column] = field(default_factory=dict)
    """The model's column that each is to feed. The other columns then get no warnings."""
    habits: Mapping[str, Habit] = field(default_factory=dict)
    """By kind."""


def named(frame: pd.DataFrame) -> pd.DataFrame:
    """Any DataFrame, under the names that its columns would have on a sheet."""
    if not isinstance(frame, pd.DataFrame):
        raise XlmineError(f"Give the table as a pandas DataFrame, not as {type(frame).__name__}.")
    given = frame.columns.tolist()
    names = column_names(given)
    return frame if names == given else frame.set_axis(names, axis=1)


def typed(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A `named` frame in which every column's dtype declares its kind."""
    raw = {name: series for name, series in frame.items() if kind_of(series) is None}
    if not raw:
        return frame, []
    read, warnings = type_columns(raw, Typing(lambda _, row: f"row {frame.index[row]}"))
    columns = {name: (read if name in raw else frame)[name].array for name in frame}
    whole = pd.DataFrame(columns, copy=False)
    notations = _Notes(frame.attrs.get(_NOTATIONS, {}) | read.attrs.get(_NOTATIONS, {}))
    whole.attrs = {**frame.attrs, _NOTATIONS: notations}
    return whole, warnings


def type_columns(raw: Mapping[str, Any], typing: Typing) -> tuple[pd.DataFrame, list[str]]:
    """Columns of cells as numbers, datetime64 or Categorical."""

    def read(name: str, proven: Mapping[str, str]) -> Measures | Categories:
        like = typing.like.get(name)
        habits = {kind: replace(typing.habits.get(kind, Habit()), learned=proven.get(kind, "")) for kind in NOTATIONS}
        if like and like.notation:
            habits[like.kind] = replace(habits[like.kind], learned=like.notation)
        return read_as(Cells(raw[name]), like.kind if like else typing.kinds.get(name), habits)

    columns = {}
    for index, name in enumerate(raw):
        progress.report("Reading the columns", index / len(raw))
        columns[name] = read(name, {})
    measured = {name: column for name, column in columns.items() if isinstance(column, Measures)}
    proven = _agreed(list(measured.values()))
    for name, column in measured.items():
        guessed = column.notation and not (column.proven or name in typing.like)
        if column.kind in proven and (guessed or column.doubtful is not None):
            columns[name] = read(name, proven)
    warnings = [
        warning
        for name, column in columns.items()
        if name in typing.like or not typing.like
        for warning in _warnings(name, column, np.asarray(raw[name]), typing)
    ]
    arrays = {name: _array(column, raw[name] if name in typing.like else None) for name, column in columns.items()}
    frame = pd.DataFrame({name: pd.Series(a, dtype=a.dtype, copy=False) for name, a in arrays.items()}, copy=False)
    notations = {name: c.notation for name, c in columns.items() if isinstance(c, Measures) and c.notation}
    # A decimal point is the default, so that a CSV file and a workbook give the same model.
    if notations := {name: notation for name, notation in notations.items() if notation != "."}:
        frame.attrs[_NOTATIONS] = _Notes(notations)
    return frame, warnings


def _agreed(columns: Sequence[Measures]) -> dict[str, str]:
    """Kind -> its notation, where all the columns that prove one agree."""
    found = {(column.kind, column.notation) for column in columns if column.proven}
    ways = Counter(kind for kind, _ in found)
    return {kind: notation for kind, notation in found if ways[kind] == 1}


def _array(column: Measures | Categories, kept: Any) -> Any:
    """Strays stay as they are among `kept` cells, so that scoring can flag their rows."""
    if isinstance(column, Categories):
        return pd.Categorical.from_codes(column.codes, column.levels, ordered=column.kind == "ordered")
    values = dates.to_moments(column.values) if column.kind == "date" else column.values
    if kept is not None and column.strays.any():
        return np.where(column.strays, kept, values.astype(object))
    if column.kind == "numeric" and np.abs(values).max(initial=0) < 2**53 and (values == np.floor(values)).all():
        return values.astype(np.int64)
    return values


def _warnings(name: str, column: Measures | Categories, cells: np.ndarray, typing: Typing) -> Iterator[str]:
    if isinstance(column, Categories):
        if column.merged:
            examples = "; ".join(f'"{_short(cell)}" as "{_short(level)}"' for cell, level in column.merged[:3])
            more = f", and {len(column.merged) - 3:,} more" * (len(column.merged) > 3)
            yield f'In "{name}", labels that differ only in letter case or spacing are merged: {examples}{more}.'
        if column.kind == "ordered" and name not in typing.like and not has_order(column.levels):
            yield (
                f'"{name}" is ordered by the alphabet: {listing(column.levels, _SHOWN)}. For another order, start '
                'each label with a number, such as "1 Low".'
            )
        return
    noun, strays = _NOUNS[column.kind], np.flatnonzero(column.strays)
    if len(strays) and name in typing.kinds and name not in typing.like and np.isnan(column.values).all():
        raise XlmineError(
            f'"{name}" cannot be read as {noun}s: it holds none, only such as "{_short(label(cells[strays[0]]))}" '
            f"in {typing.place(name, int(strays[0]))}. Choose another kind (--kind)."
        )
    if len(strays):
        places = ", ".join(f'{typing.place(name, r)} "{_short(label(cells[r]))}"' for r in strays[:_SHOWN].tolist())
        more = f" and {len(strays) - _SHOWN:,} more" * (len(strays) > _SHOWN)
        count = f"1 cell is not a {noun} and counts" if len(strays) == 1 else f"{len(strays):,} cells are not {noun}s"
        yield f'In "{name}", {count}{" and count" * (len(strays) > 1)} as blank: {places}{more}.'
    if (row := column.doubtful) is not None:
        taken = Column(name, column.kind, whole=True).show(column.values[row]).replace(",", "")
        where = f'"{tidy(cells[row])}" in {typing.place(name, row)} is read as {taken}'
        other = next(way for way in NOTATIONS[column.kind] if way != column.notation)
        if column.kind == "date":
            first = "day" if other == "dmy" else "month"
            yield (
                f'In "{name}", day and month are ambiguous: {where}. If the {first} comes first, say so '
                f"(--date-order {other})."
            )
        else:
            mark = "comma" if other == "," else "point"
            yield (
                f'In "{name}", the decimal mark is ambiguous: {where}. If it is a {mark}, say so (--decimal {other}).'
            )


def _short(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"
