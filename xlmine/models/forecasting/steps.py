"""The step from one period to the next, and the numbering and naming of periods."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from xlmine.data import dates

Unit = Literal["number", "minute", "day", "working day", "month"]
_MINUTES = 1440
_MONDAY = 2
"""The serial number of one."""
_NOUNS = {
    ("minute", 60): "hour", ("day", 7): "week", ("day", 14): "fortnight", ("month", 3): "quarter",
    ("month", 6): "half-year", ("month", 12): "year", ("number", 1): "period",
}  # fmt: skip
_SEASONS = {"minute": _MINUTES, "working day": 5, "month": 12}
"""How many units the calendar takes to repeat."""
_REGULAR = 0.7
"""The least share of its periods that a regular series has rows for."""


@dataclass(frozen=True)
class Frequency:
    unit: Unit
    size: int = 1
    """In units."""
    origin: int = 0
    """A unit at which a period starts."""

    @property
    def noun(self) -> str:
        longer = f"period of {self.size}" if self.unit == "number" else f"{self.size}-{self.unit} period"
        return _NOUNS.get((self.unit, self.size), self.unit if self.size == 1 else longer)

    @property
    def season(self) -> int:
        """How many periods make a day, a week or a year, whichever is the next larger; 1 if none does."""
        whole = (7 if self.size == 1 else 364) if self.unit == "day" else _SEASONS.get(self.unit, 1)
        return whole // self.size if whole % self.size == 0 else 1

    def periods(self, times: np.ndarray) -> np.ndarray:
        """The number of the period that each time is in."""
        return (_units(self.unit, times) - self.origin) // self.size

    def starts(self, periods: np.ndarray) -> np.ndarray:
        """The time at which each period starts."""
        units = periods * self.size + self.origin
        if self.unit == "month":
            return dates.to_serials(units.astype("datetime64[M]"))
        if self.unit == "working day":
            return (units // 5 * 7 + units % 5 + _MONDAY).astype(float)
        return units / _MINUTES if self.unit == "minute" else units.astype(float)

    def labels(self, periods: np.ndarray) -> list[str]:
        if self.unit == "number":
            return [f"{start:.0f}" for start in self.starts(periods)]
        moments = pd.DatetimeIndex(dates.to_moments(self.starts(periods)))
        if self.unit != "month":
            return moments.strftime("%Y-%m-%d %H:%M" if self.unit == "minute" else "%Y-%m-%d").tolist()
        if self.size % 12 == 0:
            return [str(moment.year) for moment in moments]
        if self.size == 3:
            return [f"Q{moment.quarter} {moment.year}" for moment in moments]
        return [f"{dates.MONTHS[moment.month - 1][:3].title()} {moment.year}" for moment in moments]


STEPS = {
    "hour": Frequency("minute", 60),
    "day": Frequency("day"),
    "week": Frequency("day", 7, _MONDAY),
    "month": Frequency("month"),
    "quarter": Frequency("month", 3),
    "year": Frequency("month", 12),
}
"""Those that a user can ask for."""


def _units(unit: Unit, times: np.ndarray) -> np.ndarray:
    if unit == "month":
        return dates.to_moments(times).astype("datetime64[M]").astype(int)
    if unit == "working day":
        weeks, days = np.divmod(np.floor(times).astype(int) - _MONDAY, 7)
        return weeks * 5 + days
    return (np.round(times * _MINUTES) if unit == "minute" else np.floor(times)).astype(int)


def even_step(unit: Unit, times: np.ndarray) -> Frequency:
    """The longest step on which all these times lie."""
    units = np.unique(_units(unit, times))
    return Frequency(unit, max(int(np.gcd.reduce(np.diff(units))), 1), int(units[0]))


def regular_step(times: np.ndarray) -> Frequency | None:
    """The step of a table that has a row, or a row for each branch or product, per period. None for transactions."""
    distinct, counts = np.unique(times, return_counts=True)
    gaps = np.diff(distinct)
    if not len(gaps):
        return None
    if gaps.min() >= 25:
        return even_step("month", distinct) if len(np.unique(_units("month", distinct))) == len(distinct) else None
    if np.median(gaps) == 7 and gaps.min() >= 4:
        # A holiday may move a week's date by a day or two.
        weekday = int(np.bincount(distinct.astype(int) % 7).argmax())
        return (
            Frequency("day", 7, weekday)
            if (distinct.astype(int) % 7 == weekday).all()
            else Frequency("day", 7, weekday - 3)
        )
    if len(np.unique(np.floor(distinct))) < len(distinct):
        step = even_step("minute", distinct)
    elif len(distinct) >= 10 and np.median(gaps) == 1 and ((distinct.astype(int) - _MONDAY) % 7 < 5).all():
        step = Frequency("working day")
    else:
        step = even_step("day", distinct)
    first, last = step.periods(distinct[[0, -1]])
    usual_count = np.bincount(counts).max() / len(counts)
    return step if len(distinct) >= _REGULAR * (last - first + 1) and usual_count >= _REGULAR else None


def step_for_totals(times: np.ndarray) -> Frequency:
    """The period by which to total transactions: the longest that gives enough of them."""
    days = times.max() - times.min()
    return STEPS["month" if days >= 360 else "week" if days >= 84 else "day" if days >= 7 else "hour"]
