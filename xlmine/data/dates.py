"""Dates, as cells and as text, to Excel's serial numbers and back."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache
from math import nan

import numpy as np
from dateutil import parser

from xlmine.data.columns import EPOCH, FIRST_DAY, LAST_DAY
from xlmine.data.numbers import clock

_MILLISECONDS = 86_400_000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_TIMED = re.compile(
    r"(.{6,40}?)(?:T|,? (?:at )?)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?)"
    r" ?(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"([12]\d{3}|9999)(?:[-/.年] ?)(\d\d?)(?:[-/.月] ?)(\d\d?)[日.]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/]|\. ?)(\d\d?)\2([12]\d{3}|9999|\d\d)")
_NAMED = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?"
    rf"(?:(?:{_DAY}(?: of)?[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}(?=\D)),?[-/ ]?(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[-/ ]\d{{4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?)",
    re.IGNORECASE,
)


class _AsExcel(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Two digits mean 1930 to 2029."""
        return year if century_specified or year > 99 else year + (2000 if year < 30 else 1900)


_CALENDAR = _AsExcel()


def date_readings(value: object) -> tuple[float, float]:
    """What a cell means if the month comes first, and if the day does; NaN where it is no date."""
    if isinstance(value, date):
        moment = datetime.combine(value, value.time() if isinstance(value, datetime) else datetime.min.time())
        return ((moment - EPOCH) / timedelta(days=1),) * 2
    if not isinstance(value, str) or not 6 <= len(value) <= 64:
        return nan, nan
    if ":" in value and (timed := _TIMED.fullmatch(value)):
        (month_first, day_first), part = _day(timed[1]), clock(timed[2])
        return month_first + part, day_first + part
    return _day(value)


@lru_cache(maxsize=65_536)
def _day(text: str) -> tuple[float, float]:
    """Only whole dates are let through to the parser, which would take "1-2" or "May" for one."""
    if found := _YEAR_FIRST.fullmatch(text):
        return (_serial(*map(int, found.groups())),) * 2
    if found := _YEAR_LAST.fullmatch(text):
        if found[2] == "." and len(found[4]) == 2 and len(text) < len("01.02.24"):
            return nan, nan  # A version or a section: 1.2.10.
        first, second, year = int(found[1]), int(found[3]), _CALENDAR.convertyear(int(found[4]))
        return _serial(year, first, second), _serial(year, second, first)
    if _NAMED.fullmatch(text):
        try:
            return date_readings(parser.parse(text, _CALENDAR, default=datetime(2000, 1, 1)))
        except (ValueError, OverflowError):
            pass
    return nan, nan


def _serial(year: int, month: int, day: int) -> float:
    try:
        return float((datetime(year, month, day) - EPOCH).days)
    except ValueError:
        return nan


def from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Numbers in a column of dates: serial numbers, or 20240131."""
    serials = numbers.copy()
    packed = np.flatnonzero((numbers >= 1e7) & (numbers < 1e8))
    days, codes = np.unique(numbers[packed].astype(int), return_inverse=True)
    serials[packed] = np.array([_serial(day // 10_000, day // 100 % 100, day % 100) for day in days.tolist()])[codes]
    return np.where((serials >= FIRST_DAY) & (serials < LAST_DAY + 1), serials, nan)


def rounded(serials: np.ndarray) -> np.ndarray:
    """To the millisecond, so that a moment is the same number however it arrived."""
    return np.round(serials * _MILLISECONDS) / _MILLISECONDS


def to_serials(moments: np.ndarray) -> np.ndarray:
    return rounded((moments.astype("datetime64[us]") - np.datetime64(EPOCH, "us")) / np.timedelta64(1, "D"))


def to_moments(serials: np.ndarray) -> np.ndarray:
    return np.datetime64(EPOCH, "us") + np.round(serials * _MILLISECONDS).astype("timedelta64[ms]")
