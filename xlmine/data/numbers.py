"""Numbers written as text."""

import re
from collections.abc import Iterable
from datetime import time, timedelta
from math import nan

from xlmine.data.columns import OTHER_FORM

CLOCK_FORM = "h:mm"
_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?\$|[¢£¤¥฿₠-₿￥円元]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč"
    r"|Rs\.?|руб\.?)"
)
_PLAIN = re.compile(r"-?(?:([0-9]+)|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_DRESSED = re.compile(
    rf"(?P<before>[-+(]?) ?(?:{_CURRENCY} ?)?(?P<inner>[-+(]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)"
    rf"(?:[eE](?P<power>[-+]?\d{{1,3}}))? ?(?P<percent>%?)(?P<close>\)?) ?(?:{_CURRENCY})?(?P<after>[-)]?)"
)
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([AaPp])\.?[Mm]\.?)?")
_SIGNS = str.maketrans("−–’％．，－＋（）＄", "--'%.,-+()$")
_AS_DATABASES_READ = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_DIGITS = re.compile(r"(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ’]*[0-9])?\.?(?:e[-+]?[0-9]+)?")
_SAME_CURRENCY = {
    "usd": "$",
    "us$": "$",
    "eur": "€",
    "gbp": "£",
    "jpy": "¥",
    "￥": "¥",
    "円": "¥",
    "inr": "₹",
    "rs": "₹",
}
_BY_MARK = (
    re.compile(r"([1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.(\d*))?"),
    re.compile(r"([1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,(\d*))?"),
)
"""Whole part and fraction, with a decimal point and with a decimal comma. India groups by two and then three."""


def number_readings(value: object) -> tuple[float, float]:
    """What a cell means if the decimal mark is a point, and if it is a comma; NaN where it is no number."""
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second + value.microsecond / 1e6)
    if isinstance(value, timedelta):
        return (value / timedelta(days=1),) * 2
    if not isinstance(value, str):
        return nan, nan
    if plain := _PLAIN.fullmatch(value):
        number = float(value)
        return number, number if plain[1] else nan
    if ":" in value:
        return (clock(value),) * 2
    if not (found := _DRESSED.fullmatch(value if value.isascii() else value.translate(_SIGNS))):
        return nan, nan
    signs = found["before"] + found["inner"] + found["close"] + found["after"]
    if signs not in ("", "+", "-", "()"):
        return nan, nan
    sign = "-" if signs in ("-", "()") else ""
    power = int(found["power"] or 0) - (2 if found["percent"] else 0)
    point, comma = (
        float(f"{sign}0{''.join(filter(str.isdigit, parts[1]))}.{parts[2] or 0}e{power}") if parts else nan
        for parts in (pattern.fullmatch(found["digits"]) for pattern in _BY_MARK)
    )
    return point, comma


def clock(text: str) -> float:
    """A time such as 13:30 or 1:30 PM as Excel holds it, in days; NaN for anything else."""
    if not (found := _CLOCK.fullmatch(text)):
        return nan
    hours = int(found[1])
    if found[4]:
        hours = hours % 12 + (12 if found[4] in "Pp" else 0)
    return (hours * 3600 + int(found[2]) * 60 + float((found[3] or "0").replace(",", "."))) / 86400


def form_of(text: str, untidy: bool = False) -> str:
    """How a number is written, for `Column.forms`: "($#)", "#%" or "# kg", and "" if any database reads it as it is.

    A bare "#" has marks among its digits, or was `untidy`.
    """
    if ":" in text:
        return CLOCK_FORM
    if _AS_DATABASES_READ.fullmatch(text) and not untidy:
        return ""
    if re.search(r"(?![0-9])\d|[％．，－＋（）＄]", text):
        return OTHER_FORM
    return _DIGITS.sub("#", text.lower(), count=1)


def currencies(forms: Iterable[str]) -> list[str]:
    """The different currencies that these forms have."""
    found = (
        re.fullmatch(rf"[-+(<>= ]*(?:({_CURRENCY})[-+( ]*#.*|#[-+) ]*({_CURRENCY})[-)]?)", form, re.I) for form in forms
    )
    signs = ((each[1] or each[2]).rstrip(".") for each in found if each)
    return sorted({_SAME_CURRENCY.get(sign, sign).upper() for sign in signs})
