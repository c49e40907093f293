"""Columns that are no inputs by default, for reasons that take the whole table and its history to see."""

from collections.abc import Sequence

import pandas as pd

from xlmine.data.encoding import learn
from xlmine.data.identifiers import LEAST_ACCOUNT_NUMBER, looks_like_account_numbers
from xlmine.data.selection import Names, find_columns
from xlmine.data.usable_columns import as_identifier, reason
from xlmine.errors import fold
from xlmine.models.history import History
from xlmine.notices import Notice
from xlmine.prepare.derived_steps import Bin
from xlmine.stats.association import goes_with

BINNED = " (binned)"
SCORE = reason("score", "Score: xlmine wrote this column, so it would give the answer away")


def exclusions(frame: pd.DataFrame, target: str | None, ignore: Names) -> dict[str, Notice]:
    """Column -> why it is left out. `ignore` matters because a binned copy that is ignored stands in for nothing."""
    history = History.of(frame)
    reasons = _target_sources(frame, history, target) if target else {}
    reasons |= {name: SCORE for name in frame if history[name].score}
    unused = {target, *reasons, *find_columns(ignore or (), list(frame.columns))}
    return _account_numbers(frame, target) | _binned_twins([n for n in frame if n not in unused], history) | reasons


def _target_sources(frame: pd.DataFrame, history: History, target: str) -> dict[str, Notice]:
    """The columns that share a raw column with the target."""

    def sources(name: str) -> set[str]:
        origin = history[name].origin
        return set(origin.raw) if origin else {fold(name.removesuffix(BINNED))}

    reasons = {}
    for name in frame:
        if name != target and sources(name) & sources(target):
            if fold(name) in sources(target):
                how = "the target was made from it"
            else:
                how = "it was made from the target" if fold(target) in sources(name) else "it has the target's source"
            reasons[name] = reason("target-source", f"Gives the answer away: {how}")
    return reasons


def _binned_twins(names: Sequence[str], history: History) -> dict[str, Notice]:
    """So that no column counts twice, its newest binned copy, which is the rightmost, stands in for it."""
    headers, copies, reasons = {fold(name): name for name in names}, dict[str, list[str]](), {}
    for name in names:
        origin = history[name].origin
        if origin and (start := origin.before_cleaning.made_by) and isinstance(start.step, Bin):
            copies.setdefault(fold(start.sources[0].column.name), []).append(name)
        elif not origin and name.endswith(BINNED) and (original := headers.get(fold(name.removesuffix(BINNED)))):
            reasons[name] = reason("binned", f'A copy: it bins "{original}", and this workbook does not record how')
    for source, (*earlier, newest) in copies.items():
        for name in filter(None, [headers.get(source), *earlier]):
            reasons[name] = reason("binned", f'Binned: "{newest}" stands in for it')
    return reasons


def _account_numbers(frame: pd.DataFrame, target: str | None) -> dict[str, Notice]:
    found = {}
    for name in frame:
        if name == target or frame[name].dtype.kind not in "iuf" or not (frame[name] >= LEAST_ACCOUNT_NUMBER).any():
            continue
        column, values = learn(frame[name])
        if looks_like_account_numbers(column, values) and not (target and goes_with(values, learn(frame[target])[1])):
            found[name] = as_identifier(values)
    return found
