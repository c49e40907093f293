"""The one way to read a share, or a count or share, that a user gives: 30% and 0.3 mean the same everywhere."""

import math
from typing import Any

from xlmine.errors import XlmineError


def as_number(given: Any) -> float:
    """From 0.3, "0.3", "0,3" or "30%"; NaN for anything else."""
    text = "".join(str(given).split())
    digits = text.removesuffix("%")
    # A comma is a decimal mark in a share, which never reaches a thousand.
    if digits != text or text.startswith("0,"):
        digits = digits.replace(",", ".")
    try:
        value = float(digits)
    except ValueError:
        return math.nan
    return float(f"{value / 100:.15g}") if text.endswith("%") else value


def parse_share(what: str, given: Any) -> float:
    """A share from 0 to 1. `what` starts the error's sentence: "The holdout"."""
    if not 0 <= (share := as_number(given)) <= 1:
        raise XlmineError(f'{what} must be a share, such as 30% or 0.3, not "{given}".')
    return share


def parse_count_or_share(what: str, given: Any) -> int | float:
    """A count (an int) from 3 or "1,000", or a share (a float) from 0.9 or "90%"."""
    text = str(given).strip()
    if 0 < (value := as_number(text)) < 1 or (value == 1 and text.endswith("%")):
        return value
    count = as_number(text.replace(",", ""))
    if not text.endswith("%") and 1 <= count < 1e15 and count.is_integer():
        return int(count)
    raise XlmineError(f'{what} must be a whole number, such as 5, or a share, such as 20% or 0.2, not "{given}".')
