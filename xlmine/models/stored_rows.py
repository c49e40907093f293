"""Training rows kept inside a model, as nearest neighbours and kernel SVMs must."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from xlmine import saved
from xlmine.data.rows import Rows
from xlmine.models.contract import Loading
from xlmine.prepare.design import Design

MAX_VALUES = 750_000
"""The most numbers that a model keeps of its rows, so that it fits a workbook however many digits they have."""
MAX_MATRIX_CELLS = 40_000_000
"""The same for the matrix that they become in memory."""


@dataclass(frozen=True, eq=False)
class StoredRows:
    design: Design
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def matrix(self) -> np.ndarray:
        return self._extended[:, :-2]

    @cached_property
    def _extended(self) -> np.ndarray:
        """The matrix, each row's squared length, and 1: a single product with this gives squared distances."""
        matrix = self.design.matrix(self.rows)
        return np.column_stack([matrix, (matrix**2).sum(axis=1), np.ones(len(matrix))])

    def squared_distances(self, block: np.ndarray) -> np.ndarray:
        """From each row of a design matrix to each stored row. Rounding may leave a zero slightly negative."""
        return np.column_stack([-2 * block, np.ones(len(block)), (block**2).sum(axis=1)]) @ self._extended.T

    def notes(self) -> list[str]:
        held = f"The model contains {len(self):,} rows of your data. Share it only as you would the data."
        return [held, *self.design.notes()]

    def to_dict(self) -> saved.Json:
        pairs = zip(self.rows.columns, self.rows.values, strict=True)
        return {
            "design": self.design.to_list(),
            "rows": [_written(v) if c.is_numeric else v.tolist() for c, v in pairs],
        }

    @classmethod
    def from_dict(cls, data: saved.Json, loading: Loading, size: int) -> Self:
        design = Design.from_list(data["design"], loading.columns)
        saved.require(0 < size * design.width <= 2 * MAX_MATRIX_CELLS, "it holds no rows, or too many")
        values = tuple(
            saved.floats(cells, [size], blanks=True)
            if column.is_numeric
            else saved.ints(cells, [size], -1, len(column.levels) - 1).astype(np.int32)
            for column, cells in zip(loading.columns, data["rows"], strict=True)
        )
        return cls(design, Rows(loading.columns, values, size))


def room(design: Design, extra: int = 1) -> int:
    """How many rows a model can keep, with `extra` numbers beside each."""
    return max(min(MAX_VALUES // (len(design.terms) + extra), MAX_MATRIX_CELLS // max(design.width, 1)), 2)


def _written(values: np.ndarray) -> list[float | None]:
    return [int(v) if v is not None and abs(v) < 1e15 and v.is_integer() else v for v in saved.plain(values)]
