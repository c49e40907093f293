"""Numbers written as text."""

import re
from datetime import time, timedelta
from math import nan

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
_CODE = re.compile(r"0\d+|\d{16,}")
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
    sign, power = "-" * (signs in ("-", "()")), int(found["power"] or 0) - 2 * bool(found["percent"])
    point, comma = (
        float(f"{sign}0{''.join(filter(str.isdigit, parts[1]))}.{parts[2] or 0}e{power}") if parts else nan
        for parts in (pattern.fullmatch(found["digits"]) for pattern in _BY_MARK)
    )
    return point, comma


def clock(text: str) -> float:
    """A time such as 13:30 or 1:30 PM as Excel holds it, in days; NaN for anything else."""
    if not (found := _CLOCK.fullmatch(text)):
        return nan
    hours = int(found[1]) % 12 + 12 * (found[4] in "Pp") if found[4] else int(found[1])
    return (hours * 3600 + int(found[2]) * 60 + float((found[3] or "0").replace(",", "."))) / 86400


def is_code(value: object) -> bool:
    """Digits that would lose something as a number: a leading zero, or more figures than Excel keeps."""
    return isinstance(value, str) and bool(_CODE.fullmatch(value))
