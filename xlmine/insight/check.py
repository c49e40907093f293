"""The data check: what in a table would mislead a model or flatter it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from xlmine.data.rows import Examples, Rows
from xlmine.errors import XlmineError, counted, listing
from xlmine.insight.leaks import Leak, leak
from xlmine.insight.near_copies import near_copies, states_of
from xlmine.notices import Notice, Remedy, Severity
from xlmine.stats.folds import stratified_sample
from xlmine.stats.splitting import strata

LARGEST_AMOUNT = 1e20
_LEAST_TO_ESTIMATE = 3
_SAMPLE = 10_000
_LEAST_ROWS = 30
"""Smaller tables are examples worked by hand, where rare classes and chance likenesses go without saying."""
_RARE = 10
_CORRELATION, _SHARED = 0.98, 0.85
_MOST_OF_A_KIND = 5
_FAR_OUT = 6
"""In standard deviations of the other rows."""


@dataclass(frozen=True)
class Finding:
    column: str | None
    """None where it is about whole rows."""
    message: Notice

    @property
    def kind(self) -> str:
        """ "leak", "key", "twin", "blank", "duplicates", "rare", "imbalance", "two values" or "extreme"."""
        return self.message.code


def require_estimable(examples: Examples) -> None:
    name, y = examples.target.name, examples.y
    if len(y) < _LEAST_TO_ESTIMATE:
        raise XlmineError(
            f'Estimating takes at least {_LEAST_TO_ESTIMATE} rows that have a "{name}", and the table has {len(y)}. '
            "Add rows."
        )
    if not 1 / LARGEST_AMOUNT <= (largest := np.abs(y).max()) <= LARGEST_AMOUNT:
        raise XlmineError(
            f'"{name}" reaches {largest:.3g}, and Estimate handles sizes from {1 / LARGEST_AMOUNT:g} to '
            f"{LARGEST_AMOUNT:g}. Correct the value if it is a mistake, or express the column in another unit."
        )


def find_leaks(examples: Examples) -> dict[str, Leak]:
    """By the name of the input."""
    sample = examples.take(stratified_sample(strata(examples), _SAMPLE))
    found = {name: leak(sample, index, states_of(sample.rows, index)) for index, name in enumerate(sample.rows.names)}
    return {name: each for name, each in found.items() if each}


def check_data(examples: Examples, leaks: Mapping[str, Leak], copies: int = 0) -> list[Finding]:
    """The findings, gravest first. `leaks` are those of `find_leaks`, and `copies` counts the repeated rows."""
    findings = _capped([_leak(name, each) for name, each in leaks.items()], "may be leaks too")
    if len(examples) < _LEAST_ROWS:
        return findings
    whole_rows = [*_duplicates(copies, len(examples)), *(_class_sizes if examples.classes else _amounts)(examples)]
    return _of_inputs(examples.rows, findings, whole_rows, "they are credited together", Severity.NOTE)


def check_inputs(rows: Rows) -> list[Finding]:
    """As `check_data`, for rows that are to be clustered."""
    if len(rows) < _LEAST_ROWS or not rows.columns:
        return []
    return _of_inputs(rows, [], [], "together they count twice in how alike two rows are", Severity.CAUTION)


def _of_inputs(rows: Rows, leaks: list[Finding], others: list[Finding], harm: str, gravity: Severity) -> list[Finding]:
    """Keys, twins and blanks, in their places among the findings so far. `harm` and `gravity` are those of twins."""
    findings = [*leaks, *_capped(list(_keys(rows)), "look like keys too"), *others]
    findings += _capped(list(_twins(rows, harm, gravity)), "nearly repeat other inputs too")
    named = {finding.column for finding in findings}
    return findings + _capped([f for f in _mostly_blank(rows) if f.column not in named], "are mostly blank too")


def _capped(findings: list[Finding], rest: str) -> list[Finding]:
    if len(findings) <= _MOST_OF_A_KIND + 1:
        return findings
    first, *_ = others = findings[_MOST_OF_A_KIND:]
    sentence = f"{listing(finding.column for finding in others)} {rest}."
    gathered = Finding(first.column, Notice(first.kind, sentence, severity=first.message.severity))
    return [*findings[:_MOST_OF_A_KIND], gathered]


def _leak(name: str, found: Leak) -> Finding:
    header = found.header or name
    which = "it" if header == name else f'"{header}"'
    remedy = Remedy(f"if {which} is only known after the outcome, leave it out", "ignore", header)
    sentence = f'"{name}" may give the answer away (a leak): {found.how}.'
    return Finding(header, Notice("leak", sentence, remedy, severity=Severity.SERIOUS))


def _keys(rows: Rows) -> Iterator[Finding]:
    for column, values in zip(rows.columns, rows.values, strict=True):
        if column.is_numeric:
            if column.kind == "numeric" and column.whole and _counts_rows(values):
                what = "it numbers the rows"
            else:
                continue
        elif len(column.levels) >= max(_LEAST_ROWS, (filled := np.count_nonzero(values >= 0)) / 2):
            what = f"it has {len(column.levels):,} different values in {filled:,} rows"
        else:
            continue
        advice = "A model can learn little from it that holds for new rows, so leave it out of the inputs."
        yield Finding(column.name, Notice("key", f'"{column.name}" looks like a key: {what}. {advice}'))


def _counts_rows(values: np.ndarray) -> bool:
    return bool(len(values) - 1 <= np.ptp(values) < 1.1 * len(values) and np.diff(np.sort(values)).all())


def _duplicates(copies: int, size: int) -> Iterator[Finding]:
    if copies:
        sentence = (
            f"{copies:,} of the {size:,} rows duplicate an earlier row in every input. The test allows for that, but "
            "the model counts each copy. If they are the same records, remove them (Data > Remove Duplicates)."
        )
        yield Finding(None, Notice("duplicates", sentence))


def _class_sizes(examples: Examples) -> Iterator[Finding]:
    counts, target = examples.class_counts(), examples.target.name
    rare = np.flatnonzero((counts < _RARE) & (counts < counts.max() / 2))
    if len(rare):
        names = listing(examples.classes[code] for code in rare)
        sized = f"class {names} has only {counted(int(counts[rare[0]]))}"
        sized = sized if len(rare) == 1 else f"classes {names} have fewer than {_RARE} rows each"
        advice = "Check the spelling, merge rare classes into others, or add rows."
        yield Finding(target, Notice("rare", f'In "{target}", the rare {sized}: too few to learn or to test. {advice}'))
    if (share := counts.max() / len(examples)) >= 0.9:
        largest = examples.classes[counts.argmax()]
        sentence = (
            f'"{target}" is heavily imbalanced: {min(share, 0.999):.1%} of rows are "{largest}", so always guessing '
            "that already looks accurate. Judge the model by AUC and lift, and rank rows or set a cut-off or costs."
        )
        yield Finding(target, Notice("imbalance", sentence))


def _amounts(examples: Examples) -> Iterator[Finding]:
    y, target = np.sort(examples.y), examples.target
    if np.count_nonzero(np.diff(y)) == 1:
        sentence = (
            f'"{target.name}" has only two values, {target.show(y[0])} and {target.show(y[-1])}. If they stand for '
            "two outcomes, Classify suits it better: it gives each row's probability."
        )
        yield Finding(target.name, Notice("two values", sentence))
        return
    order = np.argsort(-np.abs(y - np.median(y)), kind="stable")
    few, rest = np.split(y[order], [int(np.clip(len(y) // 100, 1, _MOST_OF_A_KIND))])
    far = few[np.abs(few - rest.mean()) > _FAR_OUT * rest.std()]
    if rest.std() and (share := np.square(far - y.mean()).sum() / np.square(y - y.mean()).sum()) > 0.5:
        which = (
            f"The value {target.show(far[0])} makes"
            if len(far) == 1
            else f"{len(far)} values, such as {target.show(far[0])}, make"
        )
        sentence = (
            f'{which} up {min(share, 0.99):.0%} of all the variation in "{target.name}", and will dominate the model '
            "and its RMSE. Check for typing errors or codes that mean unknown; Prepare can cap or remove outliers."
        )
        yield Finding(target.name, Notice("extreme", sentence))


def _twins(rows: Rows, harm: str, gravity: Severity) -> Iterator[Finding]:
    names = rows.names
    for index, first in near_copies(rows, _CORRELATION, _SHARED):
        sentence = f'"{names[index]}" is nearly a duplicate of "{names[first]}", and {harm}. One of them is enough.'
        yield Finding(names[index], Notice("twin", sentence, severity=gravity))


def _mostly_blank(rows: Rows) -> Iterator[Finding]:
    for index, name in enumerate(rows.names):
        if (share := rows.blank(index).mean()) > 0.5:
            advice = "Fill it in or leave it out, unless being blank means something."
            sentence = f'"{name}" is mostly blank ({min(share, 0.99):.0%} of rows). {advice}'
            yield Finding(name, Notice("blank", sentence))
