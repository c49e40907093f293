"""Fitted preparation steps. Each is plain data that turns rows into rows, one for one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.rows import Rows
from xlmine.errors import fold
from xlmine.prepare.design import LARGEST

GRAIN = 1e10
"""Computed numbers are rounded to 1 / GRAIN. One that falls on a threshold or a bin's edge is then exactly equal to
it, both here and in a spreadsheet, which compares only 15 digits."""
FLAG_LEVELS = ("No", "Yes")

Columns = Sequence[Column]


class Step(ABC):
    kind: ClassVar[str]

    @abstractmethod
    def apply(self, rows: Rows) -> Rows: ...

    @classmethod
    @abstractmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        """Rebuild it for these incoming columns, checking all that `apply` relies on."""

    def survivors(self, count: int) -> Sequence[int]:
        """Which of the incoming columns come out, changed or not. New ones follow them."""
        return range(count)

    def to_dict(self) -> saved.Json:
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {"step": self.kind} | {name: _plain(value) for name, value in values.items()}


@dataclass(frozen=True, eq=False)
class Relabel(Step):
    kind = "relabel"

    column: int
    levels: tuple[str, ...]
    codes: np.ndarray
    """The new code of each old level, and lastly of a blank."""

    def apply(self, rows: Rows) -> Rows:
        codes = self.codes.astype(np.int32)[rows.values[self.column]]
        return _changed(rows, self.column, codes, levels=self.levels)

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        index, levels = _position(data["column"], columns, numeric=False), saved.texts(data["levels"])
        saved.require(len(set(levels)) == len(levels), "a step repeats a category")
        return cls(index, levels, saved.ints(data["codes"], [len(columns[index].levels) + 1], -1, len(levels) - 1))


@dataclass(frozen=True, eq=False)
class Replace(Step):
    kind = "replace"

    column: int
    old: np.ndarray
    new: np.ndarray
    """What each of the `old` numbers becomes; NaN for a blank."""

    def apply(self, rows: Rows) -> Rows:
        before = rows.values[self.column]
        after = before.copy()
        for old, new in zip(self.old, self.new, strict=True):
            after[before == old] = new
        return _changed(rows, self.column, after, whole=_stays_whole(rows.columns[self.column], *self.new))

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        old = saved.floats(data["old"], [None])
        saved.require(len(old) and len(np.unique(old)) == len(old), "a step replaces nothing, or a number twice")
        new = saved.floats(data["new"], [len(old)], blanks=True)
        return cls(_position(data["column"], columns, numeric=True), old, new)


@dataclass(frozen=True, eq=False)
class Fill(Step):
    kind = "fill"

    column: int
    value: float
    """A number, or a category's code."""

    def apply(self, rows: Rows) -> Rows:
        values = rows.values[self.column].copy()
        values[rows.blank(self.column)] = self.value
        return _changed(rows, self.column, values, whole=_stays_whole(rows.columns[self.column], self.value))

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        column = columns[index := _position(data["column"], columns)]
        if column.is_numeric:
            return cls(index, saved.number(data["value"]))
        return cls(index, saved.whole(data["value"], 0, len(column.levels) - 1))


@dataclass(frozen=True, eq=False)
class Cap(Step):
    kind = "cap"

    column: int
    low: float
    high: float

    def apply(self, rows: Rows) -> Rows:
        values = np.clip(rows.values[self.column], self.low, self.high)
        return _changed(rows, self.column, values, whole=_stays_whole(rows.columns[self.column], self.low, self.high))

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        low = saved.number(data["low"])
        return cls(_position(data["column"], columns, numeric=True), low, saved.number(data["high"], low))


@dataclass(frozen=True, eq=False)
class Flag(Step):
    """Adds a column that is Yes for an outlier, and No for anything else or a blank."""

    kind = "flag"

    column: int
    name: str
    limits: np.ndarray
    """For a number, the least and the greatest ordinary value."""
    rare: np.ndarray
    """For a category, the codes of the rare ones."""

    def apply(self, rows: Rows) -> Rows:
        values = rows.values[self.column]
        found = (
            (values < self.limits[0]) | (values > self.limits[1]) if len(self.limits) else np.isin(values, self.rare)
        )
        flag = Column(self.name, "categorical", FLAG_LEVELS)
        return Rows((*rows.columns, flag), (*rows.values, found.astype(np.int32)), len(rows))

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        column = columns[index := _position(data["column"], columns)]
        limits = saved.floats(data["limits"], [2 * column.is_numeric])
        rare = saved.ints(data["rare"], [None], 0, len(column.levels) - 1)
        return cls(index, saved.typed(data["name"], str), limits, rare)


@dataclass(frozen=True, eq=False)
class Scale(Step):
    kind = "scale"

    column: int
    name: str
    """It says the new unit, so that no rule reads "Age <= -0.5"."""
    centre: float
    scale: float

    def apply(self, rows: Rows) -> Rows:
        values = _rounded(standardised(rows.values[self.column], self.centre, self.scale))
        return _changed(rows, self.column, values, name=self.name, kind="numeric", whole=False)

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        index, scale = _position(data["column"], columns, numeric=True), saved.number(data["scale"])
        saved.require(scale > 0, "a step has no scale")
        return cls(index, saved.typed(data["name"], str), saved.number(data["centre"]), scale)


@dataclass(frozen=True, eq=False)
class Keep(Step):
    kind = "keep"

    columns: tuple[int, ...]

    def apply(self, rows: Rows) -> Rows:
        return rows.select(self.columns)

    def survivors(self, count: int) -> Sequence[int]:
        return self.columns

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        return cls(_positions(data["columns"], columns))


@dataclass(frozen=True, eq=False)
class Components(Step):
    """Replaces some numbers with weighted sums of their z-scores. A blank counts as the mean."""

    kind = "components"

    columns: tuple[int, ...]
    names: tuple[str, ...]
    centres: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    """Columns x components."""

    def apply(self, rows: Rows) -> Rows:
        scores = _rounded(z_scores(rows.select(self.columns), self.centres, self.scales) @ self.weights)
        others = rows.select(self.survivors(len(rows.columns)))
        columns = (*others.columns, *(Column(name, "numeric") for name in self.names))
        return Rows(columns, (*others.values, *scores.T.copy()), len(rows))

    def survivors(self, count: int) -> Sequence[int]:
        return sorted(set(range(count)) - set(self.columns))

    @classmethod
    def from_dict(cls, data: saved.Json, columns: Columns) -> Self:
        used, names = _positions(data["columns"], columns, numeric=True), saved.texts(data["names"])
        centres, scales = (saved.floats(data[key], [len(used)]) for key in ("centres", "scales"))
        saved.require(names and np.all(scales > 0), "a step has no components, or no scale")
        return cls(used, names, centres, scales, saved.floats(data["weights"], [len(used), len(names)], -2, 2))


STEPS: dict[str, type[Step]] = {each.kind: each for each in Step.__subclasses__()}


def standardised(values: np.ndarray, centre: Any, scale: Any) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.clip((values - centre) / scale, -LARGEST, LARGEST)


def z_scores(rows: Rows, centres: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Rows x columns, with 0 for a blank."""
    return np.nan_to_num(standardised(np.column_stack(rows.values), centres, scales), copy=False)


def free_name(name: str, taken: set[str]) -> str:
    """`name`, numbered if need be. `taken` holds folded names, and gains this one."""
    found, number = name, 1
    while fold(found) in taken:
        found = f"{name} ({(number := number + 1)})"
    taken.add(fold(found))
    return found


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.floor(values * GRAIN + 0.5) / GRAIN


def _changed(rows: Rows, index: int, values: np.ndarray, **changes: Any) -> Rows:
    columns = (*rows.columns[:index], replace(rows.columns[index], **changes), *rows.columns[index + 1 :])
    return replace(rows.with_values(index, values), columns=columns)


def _stays_whole(column: Column, *values: float) -> bool:
    return column.whole and not any(value % 1 > 0 for value in values)


def _position(value: Any, columns: Columns, numeric: bool | None = None) -> int:
    index = saved.whole(value, 0, len(columns) - 1)
    saved.require(numeric in (None, columns[index].is_numeric), "a step is for another kind of column")
    return index


def _positions(values: Any, columns: Columns, numeric: bool | None = None) -> tuple[int, ...]:
    found = tuple(_position(value, columns, numeric) for value in saved.typed(values, list))
    saved.require(found and len(set(found)) == len(found), "a step has no columns, or repeats one")
    return found


def _plain(value: Any) -> Any:
    return saved.plain(value) if isinstance(value, np.ndarray) else list(value) if isinstance(value, tuple) else value
