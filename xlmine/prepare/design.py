"""Mixed inputs as one matrix of numbers: numbers scaled, categories one-hot, blanks filled in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from xlmine import saved
from xlmine.data.columns import BLANK, Column
from xlmine.data.rows import Rows

OTHER = "(other)"
MAX_LEVELS = 100
"""By default, how many of an input's categories get a matrix column each; the rarer ones share one."""
LARGEST = 1e30
"""Scaled values and saved weights stay within this, so that nothing computed from them overflows."""
BLOCK_CELLS = 2_000_000
"""About how many numbers one block of work holds."""
_WIDTH_PER_LEVEL = 10
"""All the categories together get at most this many times the columns that one input may."""


@dataclass(frozen=True, eq=False)
class Scaled:
    """A number or date: (value - centre) / scale, and 0 for a blank."""

    centre: float
    scale: float
    flagged: bool
    """Training saw blanks, so a second matrix column is 1 where the value is blank."""

    @property
    def width(self) -> int:
        return 1 + self.flagged

    def standard(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = np.clip((values - self.centre) / self.scale, -LARGEST, LARGEST)
        scaled[np.isnan(values)] = 0
        return scaled

    def fill(self, out: np.ndarray, values: np.ndarray) -> None:
        out[:, 0] = self.standard(values)
        if self.flagged:
            out[:, 1] = np.isnan(values)

    def entries(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For training rows, which have one entry each: its column and value."""
        blank = np.isnan(values)
        return blank, self.standard(values) + blank

    def labels(self, column: Column) -> list[str]:
        return ["", BLANK][: self.width]

    def to_dict(self) -> saved.Json:
        return {"centre": self.centre, "scale": self.scale, "flagged": self.flagged}


@dataclass(frozen=True, eq=False)
class OneHot:
    """A category: 1 in its own matrix column."""

    slots: np.ndarray
    """Each level's matrix column; -1 for a level that training did not see, which counts as blank."""
    blank: np.ndarray
    """The matrix row of a blank: 1 in a last column of its own if training saw blanks, else each column's mean."""

    @property
    def width(self) -> int:
        return len(self.blank)

    def codes(self, values: np.ndarray) -> np.ndarray:
        return np.append(self.slots, -1)[values]

    def fill(self, out: np.ndarray, values: np.ndarray) -> None:
        codes = self.codes(values)
        out[np.arange(len(codes)), codes] = 1
        out[codes < 0] = self.blank

    def entries(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.codes(values) % self.width, np.ones(len(values))

    def labels(self, column: Column) -> list[str]:
        labels = [BLANK] * self.width
        for level, slot in zip(column.levels, self.slots, strict=True):
            if slot >= 0:
                labels[slot] = level if labels[slot] == BLANK else OTHER
        return labels

    def to_dict(self) -> saved.Json:
        return {"slots": self.slots.tolist(), "blank": self.blank.tolist()}


Term = Scaled | OneHot


@dataclass(frozen=True, eq=False)
class Design:
    columns: tuple[Column, ...]
    terms: tuple[Term, ...]
    """One per input."""

    @cached_property
    def spans(self) -> list[slice]:
        """Each input's matrix columns."""
        ends = np.cumsum([term.width for term in self.terms]).tolist()
        return [slice(end - term.width, end) for term, end in zip(self.terms, ends, strict=True)]

    @property
    def width(self) -> int:
        return sum(term.width for term in self.terms)

    def labels(self) -> list[tuple[str, str]]:
        """Each matrix column's input and category ("" for a number)."""
        pairs = zip(self.columns, self.terms, strict=True)
        return [(column.name, label) for column, term in pairs for label in term.labels(column)]

    def matrix(self, rows: Rows) -> np.ndarray:
        out = np.zeros((len(rows), self.width))
        for term, span, values in zip(self.terms, self.spans, rows.values, strict=True):
            term.fill(out[:, span], values)
        return out

    def blocks(self, rows: Rows, work: int = 0) -> Iterator[tuple[slice, np.ndarray]]:
        """The matrix a few rows at a time, for a caller that makes `work` more numbers from each row."""
        step = max(BLOCK_CELLS // (self.width + work + 1), 1)
        for start in range(0, len(rows), step):
            stop = min(start + step, len(rows))
            yield slice(start, stop), self.matrix(rows.take(np.arange(start, stop)))

    def sparse(self, rows: Rows) -> Any:
        """The matrix of the rows that this design was fitted on (or some of them), in SciPy's CSR form."""
        from scipy.sparse import csr_matrix

        shape = (len(rows), len(self.terms))
        indices, data = np.empty(shape, np.int32), np.empty(shape)
        for index, (term, span, values) in enumerate(zip(self.terms, self.spans, rows.values, strict=True)):
            offsets, data[:, index] = term.entries(values)
            indices[:, index] = span.start + offsets
        starts = np.arange(len(rows) + 1) * len(self.terms)
        return csr_matrix((data.ravel(), indices.ravel(), starts), shape=(len(rows), self.width))

    def notes(self) -> list[str]:
        notes = []
        for column, term in zip(self.columns, self.terms, strict=True):
            if isinstance(term, OneHot) and (shared := np.bincount(term.slots + 1)[1:].max(initial=0)) > 1:
                notes.append(f'"{column.name}" has many categories, so its {shared:,} rarest are treated as one.')
        return notes

    def to_list(self) -> list[saved.Json]:
        return [term.to_dict() for term in self.terms]

    @classmethod
    def from_list(cls, data: Any, columns: Sequence[Column]) -> Self:
        pairs = zip(saved.typed(data, list), columns, strict=True)
        return cls(tuple(columns), tuple(_read_term(term, column) for term, column in pairs))


def fit_design(rows: Rows, most: int = MAX_LEVELS) -> Design:
    """Standardise each number, and give a column to each of an input's `most` commonest categories."""
    sizes = np.array([len(column.levels) for column in rows.columns])
    budget = most * _WIDTH_PER_LEVEL
    while most > 10 and np.minimum(sizes, most).sum() > budget:
        most = most * 9 // 10
    pairs = zip(rows.columns, rows.values, strict=True)
    return Design(rows.columns, tuple(fit_scale(v) if c.is_numeric else _one_hot(c, v, most) for c, v in pairs))


def fit_scale(values: np.ndarray) -> Scaled:
    """To mean 0 and standard deviation 1. Values that do not vary are only centred."""
    known = values[np.isfinite(values)]
    flagged = len(known) < len(values)
    if not len(known) or known.min() == known.max():
        return Scaled(float(known[0]) if len(known) else 0.0, 1.0, flagged)
    # Dividing by a power of two is exact, and keeps the squares of huge and tiny values in range.
    unit = 2.0 ** (int(np.frexp(np.abs(known).max())[1]) - 1)
    known = known / unit
    return Scaled(float(known.mean() * unit), float(known.std() * unit) or 1.0, flagged)


def _one_hot(column: Column, values: np.ndarray, most: int) -> OneHot:
    tally = np.bincount(values + 1, minlength=len(column.levels) + 1)
    counts = tally[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])
    slots = np.where(counts > 0, len(kept), -1)
    slots[kept] = np.arange(len(kept))
    filled = np.bincount(slots[counts > 0], counts[counts > 0])
    return OneHot(slots, np.append(0.0 * filled, 1.0) if tally[0] or not len(filled) else filled / filled.sum())


def _read_term(data: saved.Json, column: Column) -> Term:
    if column.is_numeric:
        scale = saved.number(data["scale"], 0)
        saved.require(scale > 0, "an input has no scale")
        return Scaled(saved.number(data["centre"]), scale, saved.typed(data["flagged"], bool))
    blank = saved.floats(data["blank"], [None], 0, 1)
    saved.require(len(blank), "an input has no categories")
    return OneHot(saved.ints(data["slots"], [len(column.levels)], -1, len(blank) - 1), blank)
