"""The inputs that matter most, whatever the algorithm: how much the model's error rises when each is shuffled.

Near-copies are shuffled together and share one figure. Shuffled apart, each would be covered for by the other, or
would seem huge where a regression has given them opposite weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.insight.near_copies import near_copies
from xlmine.stats.folds import stratified_sample
from xlmine.stats.ranks import standard_ranks
from xlmine.stats.significance import design_effect
from xlmine.stats.splitting import strata
from xlmine.training.trainer import Supervised
from xlmine.training.validation import Validation

_CORRELATION, _SHARED = 0.9, 0.75
_SCORED_ROWS = 60_000
"""Over all inputs together."""
_LEAST_ROWS, _MOST_ROWS = 500, 4_000
"""For one input, counting repeats."""
_MOST_REPEATS = 20
_ONE_BY_ONE, _BLOCKS = 30, 15
"""Of many inputs, only so many are shuffled one by one at first. The others are tried in so many blocks."""
_ASSOCIATION_ROWS = 5_000
_ABOUT_AS_TELLING = 0.95
_CLEAR = 2
"""In standard errors."""

Parts = Sequence[tuple[Supervised, Examples]]


@dataclass(frozen=True)
class Driver:
    inputs: tuple[int, ...]
    """Positions among the model's inputs: one, or several near-copies, of which the main one is first."""
    names: tuple[str, ...]
    share: float
    """Of the rise in error that all the drivers bring."""
    clear: bool
    """The rise is more than luck explains."""


@dataclass(frozen=True)
class Drivers:
    ranked: tuple[Driver, ...]
    """Strongest first. Every input is in one, and those that do not help have a share of 0."""
    tested: bool
    """Measured on rows that the model did not learn from."""

    @property
    def shares(self) -> dict[str, float]:
        """Each input's name and share, strongest first. Near-copies each have the share of them all."""
        return {name: driver.share for driver in self.ranked for name in driver.names}

    @property
    def names(self) -> list[str]:
        """Of the inputs that help, strongest first."""
        return [name for name, share in self.shares.items() if share > 0]

    @property
    def measure(self) -> str:
        """Completes "Strength is ..."."""
        rows = "tested" if self.tested else "training"
        return f"the input's share of the error that is added on {rows} rows when each input in turn is shuffled"


def find_drivers(
    model: Supervised, examples: Examples, validation: Validation[Any] | None, effort: float = 1.0
) -> Drivers:
    """On the rows of the model's test, or without one on its training rows. `effort` scales how many are scored."""
    tested, seed = validation is not None, model.options.get("seed", 0)
    parts = validation.parts if validation else [(model, examples)]
    association = _association(examples.take(stratified_sample(strata(examples), _ASSOCIATION_ROWS)))
    used = set(model.used_inputs)
    families = _families(examples, association, used)
    per_input = int(effort * np.clip(_SCORED_ROWS // min(len(families), 2 * _ONE_BY_ONE), _LEAST_ROWS, _MOST_ROWS))
    shuffler = _Shuffler(parts, per_input, seed)
    rises, clear = np.zeros(len(families)), np.zeros(len(families), bool)
    with progress.stage("Measuring each input's importance"):
        # A test's model may use an input that the stored one does not, which then gets no credit.
        chosen = _worth_measuring({i: each for i, each in enumerate(families) if each[0] in used}, shuffler)
        for done, index in enumerate(chosen):
            progress.report("Shuffling", done / len(chosen))
            rises[index], clear[index] = shuffler.rise(families[index])
    if tested and not clear.any() and not shuffler.beats_guessing:
        rises[:] = 0
    shares, names = rises / (rises.sum() or 1), examples.rows.names
    ranked = (
        Driver(tuple(families[at]), tuple(names[i] for i in families[at]), float(shares[at]), bool(clear[at]))
        for at in np.argsort(-shares, kind="stable")
    )
    return Drivers(tuple(ranked), tested)


def _association(examples: Examples) -> np.ndarray:
    """For each input alone, about the share of the target's variation that it explains."""
    size, y = len(examples), examples.y
    if examples.classes:
        outcomes = np.array([standard_ranks(y == code) for code in np.argsort(-examples.class_counts())[:10]])
    else:
        outcomes = standard_ranks(y)[None]
    found = []
    for column, values in zip(examples.rows.columns, examples.rows.values, strict=True):
        if column.is_numeric:
            found.append(np.square(outcomes @ standard_ranks(values) / size).mean())
        else:
            sizes = np.bincount(values + 1)
            between = [(np.square(np.bincount(values + 1, each)) / np.maximum(sizes, 1)).sum() for each in outcomes]
            found.append((np.mean(between) - np.count_nonzero(sizes) + 2) / size)
    return np.array(found)


def _families(examples: Examples, association: np.ndarray, used: set[int]) -> list[list[int]]:
    """The inputs' positions, near-copies together, the most telling first."""
    order = np.argsort(-association.round(9), kind="stable").tolist()
    families = {position: [order[position]] for position in range(len(order))}
    for position, first in near_copies(examples.rows.select(order), _CORRELATION, _SHARED):
        # Only a near-copy of a family's first input joins it, or a chain of likenesses could take in everything.
        if first in families:
            families[first] += families.pop(position)
    for family in families.values():
        # Of near-copies that tell about as much, the one that the table has first is usually the original.
        about_as_much = _ABOUT_AS_TELLING * association[family[0]]
        family.sort(key=lambda index: (index not in used, association[index] < about_as_much, index))
    return list(families.values())


def _worth_measuring(families: Mapping[int, list[int]], shuffler: "_Shuffler") -> list[int]:
    """Their keys. Of many: those that tell most alone, and those that halving finds in the blocks that matter."""
    keys = list(families)
    if len(keys) <= 2 * _ONE_BY_ONE:
        return keys
    chosen, trials = keys[:_ONE_BY_ONE], 0
    waiting = np.array_split(keys[_ONE_BY_ONE:], _BLOCKS)
    while waiting and trials < 4 * _BLOCKS:
        block, trials = waiting.pop(0), trials + 1
        if len(block) == 1:
            chosen.append(int(block[0]))
        elif shuffler.rise([position for index in block for position in families[index]])[1]:
            waiting[:0] = np.array_split(block, 2)
    return chosen


class _Shuffler:
    """Each fold's model with a sample of its rows, repeated where they are few."""

    def __init__(self, parts: Parts, rows: int, seed: int) -> None:
        each = max(rows // len(parts), 1)
        samples = [testing.take(stratified_sample(strata(testing), each, seed)) for _, testing in parts]
        self.size = sum(map(len, samples))
        self.repeats = int(np.clip(rows // self.size, 1, _MOST_REPEATS))
        self.samples, self.models = samples, [model for model, _ in parts]
        groups = [sample.groups for sample in samples if sample.groups is not None]
        self.groups = np.concatenate(groups) if groups else None
        self.repeated = [sample.take(np.tile(np.arange(len(sample)), self.repeats)) for sample in samples]
        # Whose value each repeated row is given: any sampled row's, since a small table's fold may be a single row.
        random, ends = np.random.default_rng(seed), np.cumsum([len(sample) for sample in samples])
        donors = np.array([random.permutation(self.size) for _ in range(self.repeats)])  # Repeats x sampled rows
        self.donors = [block.ravel() for block in np.split(donors, ends[:-1], axis=1)]
        self.intact = np.concatenate([_errors(*pair) for pair in zip(self.models, samples, strict=True)])

    @property
    def beats_guessing(self) -> bool:
        y = np.concatenate([sample.y for sample in self.samples])
        guessing = 1 - np.square(np.bincount(y) / len(y)).sum() if self.samples[0].classes else y.var()
        return bool(self.intact.mean() < guessing)

    def rise(self, inputs: Sequence[int]) -> tuple[float, bool]:
        """The mean rise in a row's error (0 or more) when these are shuffled together, and whether it is clear."""
        pools = {index: np.concatenate([sample.rows.values[index] for sample in self.samples]) for index in inputs}
        errors = []
        for model, examples, donors in zip(self.models, self.repeated, self.donors, strict=True):
            values = tuple(pools[i][donors] if i in pools else own for i, own in enumerate(examples.rows.values))
            shuffled = examples.with_rows(replace(examples.rows, values=values))
            errors.append(_errors(model, shuffled).reshape(self.repeats, -1).mean(axis=0))
        shuffled_errors = np.concatenate(errors)
        rises = shuffled_errors - self.intact
        if not rises.mean() > 1e-9 * shuffled_errors.mean():
            return 0.0, False
        error = rises.std() * np.sqrt(design_effect(rises, self.groups) / self.size)
        return float(rises.mean()), bool(rises.mean() > _CLEAR * error)


def _errors(model: Supervised, examples: Examples) -> np.ndarray:
    return examples.squared_errors(model.answers(examples.rows))
