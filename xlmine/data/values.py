"""One column's cells as numbers, dates or categories. Every value that xlmine reads passes through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from xlmine.data import dates
from xlmine.data.columns import NOTATIONS, Kind
from xlmine.data.labels import is_blank, label, label_key, tidy
from xlmine.data.numbers import number_readings
from xlmine.data.ordering import natural_order

PLACEHOLDERS = frozenset(
    {"?", "na", "n/a", "n.a.", "#na", "<na>", "nan", "nat", "null", "\\n", "none", "-", "--", "---", "–", "—", "."}
    | {f"{before}-{after}" for before, after in (("$", ""), ("$ ", ""), ("£", ""), ("€ ", ""), ("", " €"))}
)
"""Blanks among numbers or dates, in lower case. Among categories they are categories."""
READERS: dict[str, Callable[[object], tuple[float, float]]] = {"numeric": number_readings, "date": dates.date_readings}
_NUMBER_TYPES = frozenset(
    {float, int, Decimal, *(np.dtype(code).type for code in np.typecodes["AllInteger"] + np.typecodes["Float"])}
)


@dataclass(frozen=True)
class Habit:
    """What is known beforehand of how a column's text spells numbers or dates; each is a notation or ""."""

    stated: str = ""
    """By the user. It always holds."""
    learned: str = ""
    """From training, or from the table's other columns. It holds unless the column plainly has the other."""
    likely: str = ""
    """A guess from the file's style, for want of any evidence."""


@dataclass(frozen=True, eq=False)
class Measures:
    """Numbers or dates."""

    kind: Kind
    values: np.ndarray
    """NaN for blanks and strays."""
    strays: np.ndarray
    """Where a filled cell is not of this kind."""
    notation: str = ""
    proven: bool = False
    """Some cell can be read in that notation only, and none in the other only."""
    doubtful: int | None = None
    """The position of a cell that reads both ways, where nothing settles which is meant."""


@dataclass(frozen=True, eq=False)
class Categories:
    kind: Kind
    codes: np.ndarray
    levels: list[str]
    merged: list[tuple[str, str]] = field(default_factory=list)
    """Spellings that differ from their level in letter case or spaces, each with that level."""


class Cells:
    """A column's cells, of any type."""

    def __init__(self, cells: pd.Series | np.ndarray) -> None:
        dtype = cells.dtype
        if isinstance(dtype, pd.DatetimeTZDtype):
            cells = pd.Series(cells).dt.tz_localize(None)
        elif isinstance(dtype, pd.PeriodDtype):
            cells = pd.Series(cells).dt.to_timestamp()
        elif dtype.kind == "f" and np.dtype(getattr(dtype, "numpy_dtype", dtype.type)).itemsize < 8:
            # The float32 nearest to 0.1 means 0.1.
            cells = pd.Series(cells).to_numpy(np.float32, na_value=np.nan).astype(str).astype(float)
        self.cells: Any = cells
        self.size = len(cells)

    def measures(self, kind: Kind, habit: Habit = Habit()) -> Measures:
        """Read as numbers or as dates."""
        if self.cells.dtype.kind == "M":
            values = dates.to_serials(np.asarray(self.cells))
            if kind == "date":
                return Measures(kind, values, np.zeros(self.size, bool))
            return Measures(kind, np.full(self.size, np.nan), ~np.isnan(values))
        values, codes, others = self.parts
        filled, notation, proven, doubtful = ~np.isnan(values), "", False, None
        if kind == "date":
            values = dates.from_numbers(values)
        if others:
            both = _readings(others, kind)
            notation, proven, unsure = _choose(both, others, kind, habit)
            chosen, other = both.T[::-1] if notation == NOTATIONS[kind][1] else both.T
            read = np.where(np.isnan(chosen), other, chosen)
            said = np.ones(len(others) + 1, bool)
            unread = np.flatnonzero(np.isnan(read)).tolist()
            said[[-1, *(index for index in unread if _says_nothing(others[index]))]] = False
            values = np.where(codes < 0, values, read[codes])
            filled |= said[codes]
            doubtful = None if unsure is None else int(np.argmax(codes == unsure))
        if (infinite := np.isinf(values)).any():
            values = np.where(infinite, np.nan, values)
        values = dates.rounded(values) if kind == "date" else values
        return Measures(kind, values, filled & np.isnan(values), notation, proven, doubtful)

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray, list[Any]]:
        """Each row's number (or NaN), each row's place among the distinct other values (or -1), and those values."""
        cells, none = self.cells, np.broadcast_to(np.intp(-1), self.size)
        if cells.dtype.kind in "iuf":
            plain = isinstance(cells.dtype, np.dtype)
            return np.asarray(cells, float) if plain else cells.to_numpy(float, na_value=np.nan), none, []
        cells = np.asarray(cells if cells.dtype == object else cells.astype(object))
        held = pd.api.types.infer_dtype(cells, skipna=False)
        if held == "floating":
            return cells.astype(float), none, []
        numbers = np.full(self.size, np.nan)
        if held == "string":
            codes, others = _factorize(cells)
        else:
            is_number = np.fromiter(map(_NUMBER_TYPES.__contains__, map(type, cells)), bool, self.size)
            numbers[is_number] = _floats(cells[is_number])
            codes = none.copy()
            codes[~is_number], others = _factorize(cells[~is_number])
        return numbers, codes, [_tidied(other) for other in others]

    @cached_property
    def distinct(self) -> tuple[np.ndarray, list[Any]]:
        """Each row's place among the distinct values (or -1), and those values."""
        if isinstance(self.cells.dtype, pd.CategoricalDtype):
            return self.cells.array.codes, self.cells.dtype.categories.tolist()
        return _factorize(self.cells)

    def categories(self, kind: Kind = "categorical") -> Categories:
        """Read as labels. Those that differ only in case or spaces are one, under its commonest spelling."""
        codes, found = self.distinct
        counts = tally(codes, len(found))
        labels = [label(value) if times else "" for value, times in zip(found, counts.tolist(), strict=True)]
        commonest: dict[str, str] = {}
        for index in np.argsort(-counts, kind="stable").tolist():
            if not is_blank(labels[index]):
                commonest.setdefault(label_key(labels[index]), labels[index])
        spelt = [commonest.get(label_key(text)) for text in labels]
        levels = [level for level in dict.fromkeys(spelt) if level]
        if not isinstance(self.cells.dtype, pd.CategoricalDtype):
            levels = natural_order(levels, kind == "ordered")
        position = {level: code for code, level in enumerate(levels)}
        merged = []
        if len(levels) < len(spelt) - spelt.count(None):
            pairs = zip(found, spelt, strict=True)
            merged = [(cell, level) for cell, level in pairs if level and isinstance(cell, str) and cell != level]
        recoded = np.array([*(position.get(level or "", -1) for level in spelt), -1], np.int32)
        return Categories(kind, recoded[codes], levels, merged)

    def codes_among(self, levels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's code among known `levels`, and where a filled cell is none of them."""
        codes, found = self.distinct
        position = {label_key(level): code for code, level in enumerate(levels)}
        exact = {level: code for code, level in enumerate(levels)}
        labels = [label(value) for value in found]
        known = [exact.get(text, position.get(label_key(text), -1 if is_blank(text) else -2)) for text in labels]
        values = np.array([*known, -1], np.int32)[codes]
        return np.maximum(values, -1), values == -2


def tally(codes: np.ndarray, size: int) -> np.ndarray:
    """How many rows have each code, leaving out the blanks."""
    return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)[1:]


def _factorize(cells: Any) -> tuple[np.ndarray, list[Any]]:
    if cells.dtype != object:
        codes, found = pd.factorize(cells)
        return codes, pd.Index(found).tolist()
    cells = np.asarray(cells)
    try:
        codes, found = pd.factorize(cells)
    except TypeError:
        return _factorize(_mapped(lambda cell: cell if pd.api.types.is_hashable(cell) else str(cell), cells))
    others = found.tolist()
    # To Python, True is 1.
    if not {0, 1}.isdisjoint(others) and not {bool, np.bool_}.isdisjoint(map(type, cells)):
        return _factorize(_mapped(lambda cell: label(cell) if isinstance(cell, bool | np.bool_) else cell, cells))
    return codes, others


def _mapped(change: Callable[[Any], Any], cells: np.ndarray) -> np.ndarray:
    return np.fromiter(map(change, cells), object, len(cells))


def _floats(numbers: np.ndarray) -> np.ndarray:
    try:
        return numbers.astype(float)
    except OverflowError:
        return _mapped(Decimal, _mapped(str, numbers)).astype(float)


def _tidied(value: Any) -> Any:
    return tidy(value) if isinstance(value, str) else pd.Timestamp(value) if isinstance(value, np.datetime64) else value


def _says_nothing(value: object) -> bool:
    return isinstance(value, str) and (is_blank(value) or value.casefold() in PLACEHOLDERS)


def _readings(others: Sequence[Any], kind: str) -> np.ndarray:
    both = np.fromiter(chain.from_iterable(map(READERS[kind], others)), float, 2 * len(others)).reshape(-1, 2)
    if kind == "date":
        unread = np.flatnonzero(np.isnan(both).all(axis=1))
        both[unread] = dates.from_numbers(_readings([others[index] for index in unread.tolist()], "numeric")[:, 0])[
            :, None
        ]
    return both


def _choose(both: np.ndarray, others: Sequence[Any], kind: str, habit: Habit) -> tuple[str, bool, int | None]:
    """The notation, whether the cells prove it, and which of `others` is in doubt if nothing settles it."""
    ways, known = NOTATIONS[kind], ~np.isnan(both)
    votes = (known & ~known[:, ::-1]).sum(axis=0)
    either = np.flatnonzero(known.all(axis=1) & (both[:, 0] != both[:, 1]))
    proven = np.count_nonzero(votes) == 1
    if habit.stated:
        return habit.stated, False, None
    if proven or not (len(either) or votes.any()):
        return ways[int(votes.argmax())] if proven else habit.learned, proven, None
    example = int(either[0]) if len(either) else None
    if votes.any():
        return habit.learned or ways[int(votes.argmax())], False, example
    if habit.learned:
        return habit.learned, False, None
    if kind == "date":
        dotted = "." in others[either[0]][:3]
        monthly = len(either) > 2 and all(others[index][:2] in ("01", "1/", "1-") for index in either.tolist())
        return "dmy" if dotted or monthly else habit.likely or "mdy", False, None if dotted else example
    # A writer who leaves 950 bare would not pad 1.200 with zeros, so there the mark separates thousands.
    mark = "," if "," in others[either[0]] else "."
    padded = bool((np.round(np.abs(both[either]).max(axis=1)) % 10 == 0).any())
    grouping = padded and bool((both[:, 0] == both[:, 1]).any())
    if habit.likely == ",":
        return ways[(mark == ",") != grouping], False, example
    return ".", False, example if mark == "," and not grouping else None
