"""Which column of a table says when, and its cells as moments."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from xlmine.data import dates
from xlmine.data.labels import says_nothing
from xlmine.data.values import Cells
from xlmine.errors import XlmineError, find
from xlmine.notices import Remedy

_YEAR = r"(?:fy ?)?'?(?P<year>\d{4}|\d\d)"
_PART = r"(?P<unit>q|qtr|quarter|h|m|w|wk|week) ?(?P<number>\d\d?)"
_PERIODS = [
    re.compile(pattern)
    for pattern in (
        rf"{_PART}[-/ ,.]+{_YEAR}",
        rf"{_YEAR}[-/ ,.]*{_PART}",
        rf"(?P<number>[1-4])(?P<unit>[qh])[- ]?{_YEAR}",
        rf"(?P<unit>q)(?P<number>[1-4]){_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.? ?{_YEAR}",
        r"(?P<year>\d{4}) ?(?P<month>[a-z]{3,9})",
        r"(?:fy ?)?(?P<year>\d{4})(?:[-/]\d\d(?:\d\d)?)?\*?",
        r"fy ?(?P<year>\d\d)",
    )
]
_MONTHS_IN = {"q": 3, "h": 6, "m": 1}
_YEAR_NAME = re.compile(r"year|\byr\b|\bfy\b|jahr|ann[ée]e|año|anno|год|年", re.I)
_PERIOD_NAME = re.compile(r"(?:period|time|t|month|quarter|qtr|week|day)(?:[ _]?(?:no|number|index))?\.?", re.I)
_TIME_NAME = re.compile(r"date|month|period|time|week|quarter|day|year|order|invoice|sale", re.I)
_BIRTH_NAME = re.compile(r"birth|born|\bdob\b", re.I)
_READ_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Times:
    columns: tuple[str, ...]
    """One column, or a year's and a month's or quarter's."""
    values: np.ndarray
    """Per row: a date's serial number or, if `numbered`, the period's number; NaN where it has none."""
    numbered: bool = False


def find_times(frame: pd.DataFrame, wanted: str | None = None) -> Times:
    """The times in the `wanted` column, or in the likeliest."""
    if wanted is not None:
        name = find("column", wanted, frame.columns)
        if not (times := times_in(frame, name, asked=True)):
            raise XlmineError(
                f'"{name}" holds no dates or periods, such as 2025-03-31, Jan-25, Q1-2025 or 2025.',
                Remedy("choose another time column", "time"),
                code="no-time-column",
            )
        return times
    found = [times for name in frame if not _BIRTH_NAME.search(name) and (times := times_in(frame, name))]
    if not found:
        raise XlmineError(
            "The table has no time column: none holds dates or periods, such as 2025-03-31, Jan-25, Q1-2025 or 2025.",
            Remedy("if a column numbers the periods, choose it", "time"),
            code="no-time-column",
        )

    def merit(times: Times) -> tuple[bool, ...]:
        name, complete = times.columns[0], np.isnan(times.values).mean() < 1 - _READ_SHARE
        return not times.numbered, bool(complete), frame[name].dtype.kind == "M", bool(_TIME_NAME.search(name))

    return max(found, key=merit)


def times_in(frame: pd.DataFrame, name: str, asked: bool = False) -> Times | None:
    """Whole numbers count as periods only under a name such as "Period", or when the user `asked` for the column."""
    series = frame[name]
    if series.dtype.kind == "M":
        return Times((name,), dates.to_serials(_as_months(series).to_numpy()))
    if series.dtype.kind not in "iuf":
        serials = _each(series, period_start)
        if serials is None:
            return None
        years = pd.DatetimeIndex(dates.to_moments(serials)).year.to_numpy(float)
        return _with_months(frame, name, years) if _are_new_years(serials) else Times((name,), serials)
    numbers = series.to_numpy(float)
    known = numbers[~np.isnan(numbers)]
    if not len(known) or (known % 1).any():
        return None
    steps = np.unique(np.diff(known))
    hinted, in_step = asked or bool(_TIME_NAME.search(name)), len(steps) == 1 and abs(steps[0]) == 1
    if known.min() >= 1700 and known.max() <= 2200 and (hinted or in_step or _YEAR_NAME.search(name)):
        return _with_months(frame, name, numbers)
    for packed in (numbers, numbers * 100 + 1):  # 20250331, and 202503.
        if hinted and np.nanmin(packed) > 1.7e7 and np.nanmax(packed) < 2.2e7:
            serials = dates.from_numbers(packed)
            if np.isnan(serials).sum() == np.isnan(numbers).sum():
                return Times((name,), serials)
    if re.search("date|month|week|day", name, re.I) and known.min() >= 20_000 and known.max() < 70_000:
        # Dates that lost their format.
        return Times((name,), numbers)
    if asked or (_PERIOD_NAME.fullmatch(name) and (steps >= 0).all() and steps.any()):
        return Times((name,), numbers, numbered=True)
    return None


def _as_months(series: pd.Series) -> pd.Series:
    """1 to 12 January, year after year, are the firsts of months that were read with the month first."""
    known = series.dropna().dt
    if known.year.nunique() > 1 and (known.month == 1).all() and known.day.max() == 12:
        return pd.to_datetime({"year": series.dt.year, "month": series.dt.day, "day": 1}, errors="coerce")
    return series


def period_start(text: str) -> float:
    """The serial number of the first day of Q1-1985, 1985 Q1, 2021-W05, 2021M03, Jan 80 or FY2020; otherwise NaN."""
    found = next(filter(None, (pattern.fullmatch(text.lower()) for pattern in _PERIODS)), None)
    if not found:
        return np.nan
    parts = found.groupdict()
    year, number, unit = int(parts["year"]), int(parts.get("number", 1)), parts.get("unit", "m")[0]
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900
    try:
        if unit == "w":
            start = datetime.fromisocalendar(year, number, 1)
        else:
            month = _month_number(parts["month"]) if "month" in parts else (number - 1) * _MONTHS_IN[unit] + 1
            start = datetime(year, int(month), 1)
    except ValueError:
        return np.nan
    return dates.date_readings(start)[0] if 1700 <= year <= 2200 else np.nan


def _month_number(text: str) -> float:
    starts = (number for number, name in enumerate(dates.MONTHS, 1) if len(text) > 2 and name.startswith(text.lower()))
    return next(starts, np.nan)


def _each(series: pd.Series, read: Callable[[str], float]) -> np.ndarray | None:
    """Each row's label as `read` gives it, if it can read nearly all of them."""
    labels = Cells(series).categories()
    if np.isnan([read(text) for text in labels.levels[:: len(labels.levels) // 50 + 1]]).all():
        return None
    values = np.array([*map(read, labels.levels), np.nan])[labels.codes]
    filled = np.array([*(not says_nothing(text) for text in labels.levels), False])[labels.codes]
    return values if np.count_nonzero(~np.isnan(values)) >= _READ_SHARE * filled.sum() else None


def _are_new_years(serials: np.ndarray) -> bool:
    return bool((pd.DatetimeIndex(dates.to_moments(serials)).dropna().day_of_year == 1).all())


def _with_months(frame: pd.DataFrame, name: str, years: np.ndarray) -> Times:
    """The years, with the months or quarters of another column if there is one."""
    other, months = next(((each, found) for each in frame if (found := _months(frame[each])) is not None), ("", 1))
    if other:
        # Reports often give the year only beside its first month.
        years = pd.Series(years).ffill().to_numpy()
    return Times((name, other) if other else (name,), dates.from_numbers(years * 10_000 + months * 100 + 1))


def _months(series: pd.Series) -> np.ndarray | None:
    """Each row's month, or its quarter's first, if that is what the column holds."""
    if series.dtype.kind in "iuf":
        name = re.search(r"(?:^|[ _])(?:(month|mon)|quarter|qtr|q)(?:[ _]?(?:no|number))?$", str(series.name), re.I)
        size = 1 if name and name[1] else 3
        months = (series.to_numpy(float) - 1) * size + 1
        return months if name and np.isin(months[~np.isnan(months)], range(1, 13)).all() else None

    def read(text: str) -> float:
        if quarter := re.fullmatch(r"(?:q|qtr|quarter) ?([1-4])", text.lower()):
            return 3 * int(quarter[1]) - 2
        return (
            int(text)
            if re.fullmatch("0[1-9]|1[0-2]", text) and "mon" in str(series.name).lower()
            else _month_number(text)
        )

    return None if series.dtype.kind == "M" else _each(series, read)
