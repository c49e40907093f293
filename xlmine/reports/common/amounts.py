"""How amounts of one column are shown, in cells and in sentences: to the digits that their spread deserves."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from xlmine.data.columns import Column
from xlmine.prepare.design import fit_scale
from xlmine.sheets import theme

_DAYS = (1, 2_958_465)
"""The serial numbers that Excel can show as dates."""


@dataclass(frozen=True)
class Amounts:
    column: Column
    spread: float

    @classmethod
    def of(cls, column: Column, values: np.ndarray) -> Self:
        return cls(column, fit_scale(values).scale)

    @property
    def _is_date(self) -> bool:
        return self.column.kind == "date"

    @property
    def _decimals(self) -> int:
        return max(2 - math.floor(math.log10(self.spread)), 0)

    @property
    def _scientific(self) -> bool:
        return not 1e-7 < self.spread < 1e14

    @property
    def gap_format(self) -> str:
        """For a difference between two amounts, which for dates is in days."""
        return "0.00E+00" if self._scientific else theme.decimals(self._decimals)

    @property
    def signed_format(self) -> str:
        return f"+{self.gap_format};-{self.gap_format};{self.gap_format}"

    @property
    def format(self) -> str:
        if self._is_date:
            return theme.DATE if self.column.whole or self.spread > 10 else theme.DATE_TIME
        return self.gap_format

    @property
    def unit(self) -> str:
        """Of a difference, to follow a number."""
        return " days" if self._is_date else ""

    @property
    def in_unit(self) -> str:
        """Of a difference, to end a sentence."""
        return ", in days" if self._is_date else ""

    def text(self, amount: float) -> str:
        if self._is_date:
            return self.column.show(round(float(np.clip(amount, *_DAYS)), 0 if self.column.whole else 6))
        return self._number(amount)

    def gap(self, difference: float) -> str:
        return self._number(difference) + self.unit

    def _number(self, value: float) -> str:
        return f"{value:.3g}" if self._scientific else f"{value:z,.{self._decimals}f}"
