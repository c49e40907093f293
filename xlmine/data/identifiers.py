"""Columns that say who or which a row is, and so will hold other values next month.

A real category with many values, such as a postcode or a product, is not one: its values come again.
"""

import re

import numpy as np
import pandas as pd

from xlmine.data.columns import Column


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PEOPLE = _words(
    "account acct applicant borrower buyer candidate client cust customer donor employee guest household member "
    "participant passenger patient person player policyholder pupil respondent shopper student subject subscriber "
    "user visitor kunde kunden konto cliente paciente cuenta compte klant"
)
_RECORDS = _words("booking card case claim contract device invoice loan order policy session ticket transaction")
_CONTACTS = _words("email mail name surname phone telephone mobile iban ssn")
_KEYS = _words("id key guid uuid")
_NUMBERINGS = _KEYS | _words("no nr num number nummer ref reference code name")
_CATEGORIES = _words(
    "area branch brand category city class country county department dept diagnosis district group item location "
    "make model plan plz post postal postcode product region route school sector segment shop site sku state status "
    "store supplier territory town type zip zipcode zone"
)
_AMOUNTS = _words(
    "amount assets balance budget cost count income pay population price profit revenue salary sales size spend "
    "total turnover value views volume wage"
)
_SERIAL = re.compile(r"(\D{1,12})\d{3,}|()\d{6,}")
LEAST_ACCOUNT_NUMBER = 100_000
_FEWEST_PEOPLE, _FEWEST_OTHERS = 15, 50
"""With fewer different values, a column is a category whatever its name."""
_MOST_ROWS_EACH = 30
"""Unless its name says otherwise, a value with more rows than this, on average, is a category."""
_SAMPLE = 200


def name_words(name: str) -> list[str]:
    """In lower case: "CustomerID" and "customer_id" are both customer, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " no").casefold()
    words = re.findall(r"[^\W\d_]+", spaced)
    for ending in ("id", "nummer", "nr", "no"):
        if words and (stem := words[-1].removesuffix(ending)) != words[-1] and stem in _PEOPLE | _RECORDS:
            return [*words[:-1], stem, ending]
    return words


def is_identifier(column: Column, values: np.ndarray) -> bool:
    """By its name and the look of its values, which may be unique or may recur."""
    if column.kind not in ("numeric", "categorical") or (column.is_numeric and not column.whole):
        return False
    words = name_words(column.name) or [""]
    *stem, last = words
    numbered = bool(stem) and last in _NUMBERINGS
    subject = stem[-1] if numbered else last
    if subject in _CATEGORIES or (subject not in _PEOPLE and _CATEGORIES.intersection(words)):
        return False
    named = subject in _PEOPLE or last in _KEYS or (numbered and subject in _RECORDS) or subject in _CONTACTS
    if column.is_numeric and not named:
        return False
    distinct = pd.unique(values[~np.isnan(values)]) if column.is_numeric else np.arange(len(column.levels))
    if len(distinct) < (_FEWEST_PEOPLE if subject in _PEOPLE else _FEWEST_OTHERS):
        return False
    if column.is_numeric and not (numbered or last in _KEYS):
        # "Account" may be a balance, and "Phone" the minutes on one.
        return len(words) == 1 and _evenly_spread(distinct) and (subject in _PEOPLE or distinct.min() >= 1e6)
    if subject in _PEOPLE and (numbered or len(words) == 1):
        return True
    few_rows_each = len(values) <= _MOST_ROWS_EACH * len(distinct)
    return few_rows_each and (named or _serial_or_email(column.levels))


def looks_like_account_numbers(column: Column, values: np.ndarray) -> bool:
    """Long whole numbers that were dealt out and not measured. An amount can look so too, but then bears on things."""
    if column.kind != "numeric" or not column.whole or (_AMOUNTS | _CATEGORIES).intersection(name_words(column.name)):
        return False
    known = values[~np.isnan(values)]
    distinct = pd.unique(known)
    if len(distinct) < max(_FEWEST_PEOPLE * 2, len(known) / _MOST_ROWS_EACH) or distinct.min() < 0:
        return False
    if np.median(distinct) < LEAST_ACCOUNT_NUMBER or np.mean(distinct % 10 == 0) > 0.3:
        return False
    digits = {len(f"{end:.0f}") for end in (distinct.min(), distinct.max())}
    return _evenly_spread(distinct) or (len(digits) == 1 and min(digits) >= 8)


def _evenly_spread(distinct: np.ndarray) -> bool:
    """As numbers that count or are drawn at random are, by the Kolmogorov-Smirnov distance, with some slack."""
    places = np.sort(distinct - distinct.min()) / np.ptp(distinct)
    return bool(np.abs(places - np.linspace(0, 1, len(places))).max() < 0.03 + 1.8 / np.sqrt(len(places)))


def _serial_or_email(levels: tuple[str, ...]) -> bool:
    """C0001, C0002, ... with one prefix, or addresses."""
    sample = levels[:: max(len(levels) // _SAMPLE, 1)]
    if all("@" in level for level in sample):
        return True
    serials = [_SERIAL.fullmatch(level) for level in sample]
    return all(serials) and len({serial[1] for serial in serials if serial}) == 1
