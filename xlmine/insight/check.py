"""The data check: what in a table would mislead a model or flatter it. It warns, and changes nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlmine.data.rows import Examples, Rows
from xlmine.errors import listing
from xlmine.insight.leaks import leak
from xlmine.stats.folds import stratified_sample
from xlmine.stats.information import entropy
from xlmine.training.duplicates import repeats
from xlmine.training.validation import strata

_SAMPLE = 10_000
_PAIR_ROWS = 2_000
_PAIR_COLUMNS = 2_000
_LEAST_ROWS = 30
"""Smaller tables are examples worked by hand, where rare classes and chance likenesses go without saying."""
_RARE = 10
_ALIKE = 0.98
_MOST_OF_A_KIND = 5
_FAR_OUT = 6
"""In standard deviations of the other rows."""


@dataclass(frozen=True)
class Finding:
    kind: str
    """"leak", "key", "twin", "blank", "duplicates", "rare", "imbalance", "two values" or "extreme"."""
    column: str | None
    """None where it is about whole rows."""
    message: str


def check_data(examples: Examples, excluded: Mapping[str, str] | None = None) -> list[Finding]:
    """The findings, gravest first. `excluded` gives the reason for each column that is not an input."""
    sample = examples.take(stratified_sample(strata(examples), _SAMPLE))
    states = [_states(sample.rows, index) for index in range(len(sample.rows.columns))]
    findings = _capped(list(_leaks(sample, states)), "may be leaks too: check them in the same way")
    if len(examples) >= _LEAST_ROWS:
        keyed = any(reason.startswith("Key") for reason in (excluded or {}).values())
        whole_rows = [
            *_duplicates(examples, states, keyed),
            *(_class_sizes if examples.classes else _amounts)(examples),
        ]
        twice = "Naive Bayes counts them twice, and other models split" if examples.classes else "they only split"
        findings = _of_inputs(examples.rows, sample.rows, states, findings, whole_rows, f"{twice} the credit")
    return findings


def check_inputs(rows: Rows) -> list[Finding]:
    """As `check_data`, for rows that are to be clustered."""
    if len(rows) < _LEAST_ROWS or not rows.columns:
        return []
    sample = rows.take(stratified_sample(np.zeros(len(rows), np.int32), _SAMPLE))
    states = [_states(sample, index) for index in range(len(rows.columns))]
    return _of_inputs(rows, sample, states, [], [], "together they count twice in how alike two rows are")


def _of_inputs(
    rows: Rows, sample: Rows, states: Sequence[np.ndarray], leaks: list[Finding], others: list[Finding], twice: str
) -> list[Finding]:
    """Keys, twins and blanks, in their places among the findings so far. `twice` is the harm that twins do."""
    findings = [*leaks, *_capped(list(_keys(rows)), "look like keys too"), *others]
    findings += _capped(list(_twins(sample, states, twice)), "nearly repeat other inputs too")
    named = {finding.column for finding in findings}
    return findings + _capped([f for f in _mostly_blank(rows) if f.column not in named], "are mostly blank too")


def _states(rows: Rows, index: int) -> np.ndarray:
    """Each value's place among the column's distinct values, or -1 for a blank."""
    if not rows.columns[index].is_numeric:
        return rows.values[index]
    return np.where(rows.blank(index), -1, np.unique(rows.values[index], return_inverse=True)[1])


def _capped(findings: list[Finding], rest: str) -> list[Finding]:
    if len(findings) <= _MOST_OF_A_KIND + 1:
        return findings
    others = findings[_MOST_OF_A_KIND:]
    message = f"{listing(finding.column for finding in others)} {rest}."
    return [*findings[:_MOST_OF_A_KIND], Finding(others[0].kind, others[0].column, message)]


def _leaks(sample: Examples, states: Sequence[np.ndarray]) -> Iterator[Finding]:
    for index, name in enumerate(sample.rows.names):
        if how := leak(sample, index, states[index]):
            advice = "If it is only known after the outcome, leave it out of the inputs."
            yield Finding("leak", name, f'"{name}" may give the answer away (a leak): {how}. {advice}')


def _keys(rows: Rows) -> Iterator[Finding]:
    for index, (column, values) in enumerate(zip(rows.columns, rows.values, strict=True)):
        if column.is_numeric:
            if column.kind == "numeric" and column.whole and _counts_rows(values):
                what = "it numbers the rows"
            else:
                continue
        elif len(column.levels) >= max(_LEAST_ROWS, (filled := int((~rows.blank(index)).sum())) / 2):
            what = f"it has {len(column.levels):,} different values in {filled:,} rows"
        else:
            continue
        advice = "A model can learn little from it that holds for new rows, so leave it out of the inputs."
        yield Finding("key", column.name, f'"{column.name}" looks like a key: {what}. {advice}')


def _counts_rows(values: np.ndarray) -> bool:
    return bool(len(values) - 1 <= np.ptp(values) < 1.1 * len(values) and np.diff(np.sort(values)).all())


def _duplicates(examples: Examples, states: Sequence[np.ndarray], keyed: bool) -> Iterator[Finding]:
    size, count = len(examples), repeats(examples)
    by_chance = size**2 / 2 * math.prod(_chance_of_match(column) for column in states)
    # Where a key tells the rows apart, a few that are otherwise alike are different records.
    if count > max(1, 10 * by_chance, 0.1 * size if keyed else 0.001 * size):
        yield Finding(
            "duplicates",
            None,
            f"{count:,} of the {size:,} rows duplicate an earlier row in every input and in "
            f'"{examples.target.name}". If they are the same records, remove them (Data > Remove Duplicates): '
            "a copy on each side of the test flatters the model.",
        )


def _chance_of_match(states: np.ndarray) -> float:
    return float(np.square(np.bincount(states + 1) / len(states)).sum())


def _class_sizes(examples: Examples) -> Iterator[Finding]:
    counts, target = examples.class_counts(), examples.target.name
    rare = np.flatnonzero((counts < _RARE) & (counts < counts.max() / 2))
    if len(rare):
        names = listing(examples.classes[code] for code in rare)
        sized = f"class {names} has only {counts[rare[0]]} row{'s' * int(counts[rare[0]] != 1)}"
        sized = sized if len(rare) == 1 else f"classes {names} have fewer than {_RARE} rows each"
        advice = "Check the spelling, merge rare classes into others, or add rows."
        yield Finding("rare", target, f'In "{target}", the rare {sized}: too few to learn or to test. {advice}')
    if (share := counts.max() / len(examples)) >= 0.9:
        largest = examples.classes[counts.argmax()]
        yield Finding(
            "imbalance",
            target,
            f'"{target}" is heavily imbalanced: {min(share, 0.999):.1%} of rows are "{largest}", so always guessing '
            "that already looks accurate. Judge the model by AUC and lift, and rank rows or set a cut-off or costs.",
        )


def _amounts(examples: Examples) -> Iterator[Finding]:
    y, target = np.sort(examples.y), examples.target
    if np.count_nonzero(np.diff(y)) == 1:
        yield Finding(
            "two values",
            target.name,
            f'"{target.name}" has only two values, {target.show(y[0])} and {target.show(y[-1])}. If they stand for '
            "two outcomes, Classify suits it better: it gives each row's probability.",
        )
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
        yield Finding(
            "extreme",
            target.name,
            f'{which} up {min(share, 0.99):.0%} of all the variation in "{target.name}", and will dominate the model '
            "and its RMSE. Check for typing errors or codes that mean unknown; Prepare can cap or remove outliers.",
        )


def _twins(rows: Rows, states: Sequence[np.ndarray], harm: str) -> Iterator[Finding]:
    """Numbers that rise and fall together, and columns of any kind that group the rows alike."""
    picked = np.random.default_rng(0).permutation(len(rows))[:_PAIR_ROWS]
    others = np.concatenate([np.roll(picked, shift) for shift in range(1, 1 + min(_PAIR_ROWS // len(picked), 10))])
    columns = range(min(len(states), _PAIR_COLUMNS))
    ranks = [states[i][picked] * (rows.columns[i].is_numeric and states[i].max() > 1) for i in columns]
    matches = [states[i][np.resize(picked, len(others))] == states[i][others] for i in columns]
    together, suspect = _likeness(ranks) >= _ALIKE, _likeness(matches) >= 0.9
    for index in columns:
        for first in np.flatnonzero(together[index, :index] | suspect[index, :index])[:_MOST_OF_A_KIND]:
            if together[index, first] or _same_groups(states[index][picked], states[first][picked]):
                name = rows.names[index]
                advice = f"Leave one of them out: {harm}."
                yield Finding("twin", name, f'"{name}" is nearly a duplicate of "{rows.names[first]}". {advice}')
                break


def _same_groups(first: np.ndarray, second: np.ndarray) -> bool:
    both = (first.astype(np.int64) + 1) * (int(second.max()) + 2) + second
    *apart, joint = (entropy(np.unique(states, return_counts=True)[1]) for states in (first, second, both))
    return bool(sum(apart) - joint >= 0.85 * joint)


def _likeness(series: Sequence[np.ndarray]) -> np.ndarray:
    """The size of each pair's correlation; 0 where too few values stand out from the rest to tell."""
    matrix = np.array(series, np.float32, ndmin=2)
    standing_out = (matrix != np.median(matrix, axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    matrix = (matrix - matrix.mean(axis=1, keepdims=True)) * (standing_out >= _RARE)
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    return np.abs(matrix @ matrix.T)


def _mostly_blank(rows: Rows) -> Iterator[Finding]:
    for index, name in enumerate(rows.names):
        if (share := rows.blank(index).mean()) > 0.5:
            advice = "Fill it in or leave it out, unless being blank means something."
            yield Finding("blank", name, f'"{name}" is mostly blank ({min(share, 0.99):.0%} of rows). {advice}')
