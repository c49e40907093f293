"""What a model learns from a date: the things about it that come round again.

Next month's rows have dates that no training row had, but the same weekdays, hours, months and gaps.
"""

from datetime import datetime
from itertools import combinations, pairwise

import numpy as np

from xlmine.data.columns import EPOCH, Column
from xlmine.data.identifiers import name_words
from xlmine.data.rows import Rows
from xlmine.prepare.derived_steps import DatePart, Gap
from xlmine.prepare.steps import Step, free_name

_BIRTH_WORDS = {"birth", "birthdate", "birthday", "born", "dob", "geburtsdatum", "geboren", "naissance", "nacimiento"}
_YEAR = 365.25
_MOST_PAIRED = 4
"""With more dates than this, only the gaps between neighbours in time are made."""


def is_birth_date(column: Column, serials: np.ndarray) -> bool:
    """By its name, or by spanning a generation that ended long ago, in rows that are not in its order."""
    if _BIRTH_WORDS.intersection(name_words(column.name)):
        return True
    known = serials[~np.isnan(serials)]
    if len(known) < 2 or not column.whole or np.ptp(known) < 25 * _YEAR:
        return False
    rising = np.mean(np.diff(known) >= 0)
    return bool(known.max() < (datetime.now() - EPOCH).days - 10 * _YEAR and 0.1 < rising < 0.9)


def date_steps(rows: Rows, taken: set[str]) -> list[Step]:
    """The steps that add the parts of the dates among `rows`, and the gaps between them. `taken` has folded names."""
    dates = [i for i, column in enumerate(rows.columns) if column.kind == "date" and not rows.blank(i).all()]
    steps: list[Step] = []
    for index in dates:
        column, serials = rows.columns[index], rows.values[index]
        if is_birth_date(column, serials):
            continue
        # Months that are dated by their first or last day fall on weekdays that mean nothing.
        monthly = np.diff(np.unique(np.floor(serials[~np.isnan(serials)]))).min(initial=np.inf) >= 28
        for part in ("weekday", "hour", "month"):
            if not ((part == "weekday" and monthly) or (part == "hour" and column.whole)):
                steps.append(DatePart(index, free_name(f"{part.capitalize()} of {column.name}", taken), part))
    dates.sort(key=lambda index: np.nanmedian(rows.values[index]))
    for pair in combinations(dates, 2) if len(dates) <= _MOST_PAIRED else pairwise(dates):
        start, end = (rows.columns[index].name for index in pair)
        steps.append(Gap(pair, free_name(f"Days from {start} to {end}", taken)))
    return steps
