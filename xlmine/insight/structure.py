"""How a table's rows hang together, which decides the test that suits it.

A random test flatters a model when a tested row has a copy, or another row of the same customer, among the training
rows. It also flatters when the outcome moves with time, since new rows come after all the training rows.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xlmine.data.rows import Examples
from xlmine.errors import counted
from xlmine.stats.ranks import standard_ranks
from xlmine.training.duplicates import copies

_LEAST_ROWS = 30
"""Smaller tables are examples worked by hand, which keep the plain test."""
_LEAST_GROUPS = 5
_LEAST_RECURRING = 0.02
"""The share of the rows that must repeat an identifier. Fewer may be namesakes, and change no figure."""
_PLACEHOLDER_SHARE = 0.25
"""An identifier's value that more of the rows have, such as 0 for a guest, names nobody."""
_LEAST_DATED_ROWS, _LEAST_TIMES, _LEAST_FILLED = 100, 4, 0.8
_NOT_WHEN_IT_HAPPENED = re.compile(r"(?i)since|hire|expir|built|last|latest|previous|first|due|renew|valid|until")
_SAMPLE = 20_000
_PERIODS = (4, 12)
_LEVEL = 0.001
_MOST_INPUTS, _MOST_LEVELS = 40, 4


@dataclass(frozen=True)
class Structure:
    group: str | None = None
    """The column that says whose each row is."""
    copies: int = 0
    """How many rows repeat an earlier one in every input."""
    time: str | None = None
    """The column that says when each row happened, if tests are to be on the latest rows."""
    time_given: bool = False

    def reason(self, target: str) -> str:
        """Why the rows are not simply divided at random, in a sentence or two; empty if they are."""
        said = []
        if self.time and self.time_given:
            said.append(f'The test is on the latest rows by "{self.time}", as you asked.')
        elif self.time:
            said.append(f'"{target}" changes over time, so the test is on the latest rows by "{self.time}".')
        if self.group:
            said.append(f'Rows with the same "{self.group}" stay on one side of the test, so it measures new ones.')
        elif self.copies:
            said.append(f"Copies of a row ({counted(self.copies)}) stay on one side of the test.")
        return " ".join(said)


def structured(
    examples: Examples,
    identifiers: Mapping[str, np.ndarray],
    dates: Mapping[str, np.ndarray],
    group_given: bool = False,
    time_given: bool = False,
) -> tuple[Examples, Structure]:
    """The examples with their groups and times, and what was found.

    `identifiers` (codes, -1 for a blank) and `dates` (numbers, NaN for a blank) are the columns to choose among. Where
    the user has given the choice, there is that one column or none.
    """
    judged = len(examples) >= _LEAST_ROWS
    group = next(iter(identifiers), None) if group_given else _group(examples, identifiers) if judged else None
    time = next(iter(dates), None) if time_given else _time(examples, dates)
    groups = None if group is None else _members(identifiers[group], placeholders=not group_given)
    declined = group_given and group is None
    copied = copies(examples.rows) if judged and not declined else None
    if copied is not None:
        groups = copied if groups is None else _joined(groups, copied)
    times = None if time is None else np.nan_to_num(dates[time], nan=np.nanmin(dates[time]))
    repeats = 0 if copied is None else len(copied) - int(copied.max()) - 1
    return replace(examples, groups=groups, times=times), Structure(group, repeats, time, time_given)


def _members(codes: np.ndarray, placeholders: bool = True) -> np.ndarray:
    """Groups numbered from 0, in which a row without an identifier stands alone."""
    alone = codes < 0
    if placeholders:
        alone |= np.bincount(codes + 1)[codes + 1] > _PLACEHOLDER_SHARE * len(codes)
    return pd.factorize(np.where(alone, -1 - np.arange(len(codes)), codes))[0]


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups that keep both kinds together, or `first` if those would swallow the table."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(first)
    links = coo_array((np.ones(size, bool), (first, size + second)), shape=(2 * size, 2 * size))
    joined = connected_components(links, directed=False)[1][first]
    return first if np.bincount(joined).max() > _PLACEHOLDER_SHARE * size else joined


def _group(examples: Examples, identifiers: Mapping[str, np.ndarray]) -> str | None:
    """Of the identifiers that recur, the one that tells most about the outcome."""
    outcome, telling = _outcomes(examples), {}
    for name, codes in identifiers.items():
        members = _members(codes)
        if _LEAST_GROUPS <= (count := members.max() + 1) <= (1 - _LEAST_RECURRING) * len(members):
            telling[name] = (_between(members, outcome).mean() - count) / (len(members) - count)
    return max(telling, key=telling.__getitem__, default=None)


def _time(examples: Examples, dates: Mapping[str, np.ndarray]) -> str | None:
    """The date on which each row happened, if the outcome moves with it."""
    if len(examples) < _LEAST_DATED_ROWS:
        return None
    ranked = {}
    for name, values in dates.items():
        known = values[~np.isnan(values)]
        if len(known) >= _LEAST_FILLED * len(values) and len(pd.unique(known)) >= _LEAST_TIMES:
            steps = np.diff(known)
            in_order = min(np.mean(steps < 0), np.mean(steps > 0)) < 0.02
            if in_order or not _NOT_WHEN_IT_HAPPENED.search(name):
                # Rows are usually listed as they happened. Failing that, an order comes after its customer's sign-up.
                ranked[name] = in_order, np.median(known)
    if not ranked:
        return None
    name = max(ranked, key=ranked.__getitem__)
    dated = np.flatnonzero(~np.isnan(dates[name]))
    dated = dated[:: 1 + len(dated) // _SAMPLE]
    return name if _moves(examples.take(dated), dates[name][dated]) else None


def _moves(examples: Examples, times: np.ndarray) -> bool:
    """Whether the outcome trends, differs between periods, or depends on an input differently as time passes."""
    from scipy.special import chdtrc

    size, outcome, when = len(examples), _outcomes(examples), standard_ranks(times)
    p_values = [chdtrc(1, np.square(when @ outcome) / size)]
    for count in _PERIODS:
        period = pd.factorize(np.searchsorted(np.quantile(times, np.arange(1, count) / count), times))[0]
        p_values.append(chdtrc(max(period.max(), 1), _between(period, outcome)))
    if min(each.min() for each in p_values) < _LEVEL / outcome.shape[1]:
        return True
    shifts = []
    for values in _measures(examples):
        together = values[:, None] * outcome  # Its mean is the input's correlation with each outcome.
        terms = when[:, None] * (together - together.mean(axis=0))
        shifts += list(np.square(terms.sum(axis=0)) / np.maximum(np.square(terms).sum(axis=0), 1e-9))
    return bool(shifts) and chdtrc(1, max(shifts)) < _LEVEL / len(shifts)


def _outcomes(examples: Examples) -> np.ndarray:
    """Rows x outcomes, each with mean 0 and variance 1: an amount's rank, or whether the row is of each main class."""
    if not examples.classes:
        return standard_ranks(examples.y)[:, None]
    commonest = np.argsort(-examples.class_counts(), kind="stable")[: 1 if len(examples.classes) == 2 else _MOST_LEVELS]
    return np.column_stack([standard_ranks(examples.y == code) for code in commonest])


def _measures(examples: Examples) -> Iterator[np.ndarray]:
    """The first inputs as standardised numbers: a number's rank, and whether a row has each main category."""
    for column, values in zip(examples.rows.columns[:_MOST_INPUTS], examples.rows.values, strict=False):
        if column.is_numeric:
            yield standard_ranks(values)
        else:
            commonest = np.argsort(-np.bincount(values + 1), kind="stable")[:_MOST_LEVELS] - 1
            yield from (standard_ranks(values == code) for code in commonest)


def _between(groups: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Each outcome's sum of squares between the groups, which by chance is chi-square."""
    sizes = np.bincount(groups)
    return np.array([(np.square(np.bincount(groups, each)) / sizes).sum() for each in outcome.T])
