"""For each row, the smallest change to one input that makes the model reach a goal.

A number is tried at the points of a grid, since a model need not move one way with it. The gap before the nearest
point that works, on each side, is then halved until it is one step wide. A category is tried at each of its levels.

Changes to different inputs are compared as shares of each input's usual spread, and a switch of category counts as a
whole spread. A change that stays within the training range always beats one that leaves it.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xlmine import progress
from xlmine.data.columns import Column
from xlmine.data.rows import Rows
from xlmine.errors import XlmineError, fold, listing
from xlmine.models.baseline import Spread
from xlmine.models.model import Model
from xlmine.models.trees.tree import Tree
from xlmine.scoring.adjustments import Adjustment, parse_adjustment

_GRID = 48
_STEPS = 10_000
"""A number that is not whole moves in round steps, of which its usual spread has at least a tenth of this many."""
_OUTSIDE = 1e9
"""What leaving the training range adds to a change's size."""
_SIDE = re.compile(r"(>=?|≥|<=?|≤|)\s*(.+)", re.DOTALL)


@dataclass(frozen=True)
class RowGoal:
    label: int | None = None
    """The class to be predicted."""
    amount: Adjustment | None = None
    """Otherwise it makes the estimate or probability that a row is to reach from the one that it has."""
    side: int = 0
    """1 if more will do too, -1 if less will, and 0 to reach it from either side."""

    def text(self, model: Model) -> str:
        assert model.target and model.ranked_by is not None
        if self.amount is None:
            return f'a prediction of "{model.labels[self.label or 0]}"'
        what = f'probability of "{model.labels[model.ranked_by]}"' if model.has_probabilities else "estimate"
        if (value := self.amount.value) is None:
            change = self.amount.offset or self.amount.factor - 1
            size = f"{abs(change):,.15g}" if self.amount.offset else f"{abs(100 * change):,g}%"
            return f"a {size} {'higher' if change > 0 else 'lower'} {what}"
        shown = f"{100 * value:g}%" if model.has_probabilities else model.target.show(value)
        bound = {1: "at least ", -1: "at most ", 0: ""}[self.side]
        return f"{'a' if model.has_probabilities else 'an'} {what} of {bound}{shown}"


@dataclass(frozen=True)
class Lever:
    """An input that may be changed."""

    index: int
    limit: Adjustment | None = None
    """The furthest that it may go, or the one category that it may become."""


@dataclass(frozen=True, eq=False)
class Solutions:
    """Each array has an entry for each row."""

    already: np.ndarray
    """It is at the goal as it stands."""
    inputs: np.ndarray
    """The position of the input to change, or -1 where no change is needed or none will do."""
    rows: Rows
    """With those changes made."""


def parse_goal(model: Model, text: str) -> RowGoal:
    """From a class, an amount or probability with or without >= or <=, or a change such as +10%."""
    target = model.target
    assert target
    given = re.sub(rf"(?i)^{re.escape(target.name)}\s*(?:=|(?=[<>≤≥]))", "", text.strip()).strip()
    for label, name in enumerate(target.levels):
        if fold(name) in (fold(text), fold(given)):
            return RowGoal(label)
    figure = Column("the probability", "numeric") if model.has_probabilities else target
    try:
        sign, number = found.groups() if (found := _SIDE.fullmatch(given)) else ("", "")
        amount = parse_adjustment(figure, f"={number}" if sign else number)
        if not (model.has_probabilities and amount.value is not None and not 0 < amount.value < 1):
            return RowGoal(amount=amount, side=0 if not sign else 1 if sign[0] in ">≥" else -1)
    except XlmineError:
        pass
    ways = "an amount such as 500, >=500 or +10%"
    if model.has_probabilities:
        ways = f"one of the classes {listing(target.levels)}, or a probability such as <=20%"
    raise XlmineError(f'The goal must be {ways}, not "{text}".')


def seek(model: Model, rows: Rows, goal: RowGoal, levers: Sequence[Lever]) -> Solutions:
    reaches = _test(model, rows, goal)
    already = reaches(np.arange(len(rows)), rows)
    waiting = np.flatnonzero(~already)
    sizes, inputs, values = np.full(len(waiting), np.inf), np.full(len(rows), -1), np.zeros(len(rows))
    open_rows = rows.take(waiting)
    for number, lever in enumerate(levers if len(waiting) else ()):
        column, now = rows.columns[lever.index], open_rows.values[lever.index]
        spread = model.baseline[lever.index] if model.baseline else Spread.of(column, rows.values[lever.index])

        def works(among: np.ndarray, tried: np.ndarray, index: int = lever.index) -> np.ndarray:
            """For these of the open rows, with those values of the input."""
            if not len(among):
                return np.zeros(0, bool)
            progress.checkpoint()
            return reaches(waiting[among], open_rows.take(among).with_values(index, tried))

        with progress.stage(f"Trying {column.name}", number, len(levers)):
            if column.is_numeric:
                found, size = _nearest_number(works, now, column, spread, lever.limit, _cuts(model, lever.index))
            else:
                found, size = _nearest_category(works, now, column, spread, lever.limit)
        better = size < sizes
        sizes[better], inputs[waiting[better]], values[waiting[better]] = size[better], lever.index, found[better]
    for index in np.unique(inputs[inputs >= 0]).tolist():
        old = rows.values[index]
        rows = rows.with_values(index, np.where(inputs == index, values, old).astype(old.dtype))
    return Solutions(already, inputs, rows)


Works = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _test(model: Model, rows: Rows, goal: RowGoal) -> Callable[[np.ndarray, Rows], np.ndarray]:
    """A function of some rows' positions, and of those rows as changed, that says which are at the goal."""
    if goal.amount is None:
        return lambda _, changed: model.decide(model.answers(changed)) == goal.label
    start = model.answers(rows)[:, model.ranked_by]
    wanted = goal.amount.apply(start)
    sides = np.full(len(rows), goal.side) if goal.side else np.sign(wanted - start)
    slack = 1e-9 * np.abs(wanted)
    return lambda at, changed: sides[at] * (model.answers(changed)[:, model.ranked_by] - wanted[at]) >= -slack[at]


def _nearest_category(
    works: Works, now: np.ndarray, column: Column, spread: Spread, limit: Adjustment | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's new code, and the size of that change: infinite where none works. The commonest is tried first."""
    found, sizes = np.zeros(len(now)), np.full(len(now), np.inf)
    codes = np.argsort(-spread.counts[1:], kind="stable").tolist() if limit is None else [int(limit.value or 0)]
    for code in codes:
        size = np.ones(len(now))
        if column.kind == "ordered":
            known = (now >= 0) & (now < len(column.levels))
            size[known] = np.abs(now[known] - code) / max(len(column.levels) - 1, 1)
        among = np.flatnonzero((size < sizes) & (now != code))
        among = among[works(among, np.full(len(among), code, now.dtype))]
        found[among], sizes[among] = code, size[among]
    return found, sizes


def _nearest_number(
    works: Works, now: np.ndarray, column: Column, spread: Spread, limit: Adjustment | None, cuts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's new value, and the size of that change: infinite where none works, or where the value is blank."""
    found, sizes = np.zeros(len(now)), np.full(len(now), np.inf)
    if not len(spread.extent) or spread.extent[0] == spread.extent[1]:
        return found, sizes
    low, high = spread.extent
    usual = np.ptp(spread.cuts) or high - low
    digits = 0 if column.whole else -math.floor(math.log10(usual / _STEPS * 10))

    def value(steps: np.ndarray) -> np.ndarray:
        return np.round(steps * 10.0**-digits, digits)

    grid = np.concatenate([np.linspace(low, high, _GRID), spread.cuts, cuts, _beyond(column, low, high)])
    grid = np.unique(np.concatenate([np.floor(grid * 10.0**digits), np.ceil(grid * 10.0**digits)]))
    for direction in (1, -1):
        # In steps: the furthest value that is known to fail, and the nearest that is known to work, or NaN.
        failed = direction * np.floor(direction * now * 10.0**digits)
        worked = np.full(len(now), np.nan)
        furthest = np.full(len(now), np.inf)
        if limit:
            furthest = np.floor(np.round(direction * limit.apply(now) * 10.0**digits, 6))
        for point in [*grid[::direction], *([direction * np.inf] if limit else [])]:
            tried = direction * np.minimum(direction * point, furthest)
            among = np.flatnonzero(np.isnan(worked) & (direction * (tried - failed) > 0))
            good = works(among, value(tried[among]))
            worked[among[good]], failed[among[~good]] = tried[among[good]], tried[among[~good]]
        while len(among := np.flatnonzero(np.abs(worked - failed) > np.maximum(1, 1e-14 * np.abs(worked)))):
            middle = np.floor((worked[among] + failed[among]) / 2)
            good = works(among, value(middle))
            worked[among[good]], failed[among[~good]] = middle[good], middle[~good]
        new = value(worked)
        size = np.abs(new - now) / usual + _OUTSIDE * ((new < low) | (new > high))
        found, sizes = np.where(size < sizes, new, found), np.fmin(size, sizes)
    return found, sizes


def _beyond(column: Column, low: float, high: float) -> np.ndarray:
    """Points up to one training range outside it. There are none for a yes/no number, nor new negative ones."""
    if column.whole and high - low == 1:
        return np.empty(0)
    reach = (high - low) * np.array([0.1, 0.25, 0.5, 1])
    return np.concatenate([low - reach if low < 0 else np.maximum(low - reach, 0), high + reach])


def _cuts(model: Model, index: int) -> np.ndarray:
    """Where a single tree's answer can change with an input, so that no narrow leaf is stepped over."""
    tree = model.part(Tree)
    splits = [split for split in tree.splits if split and model.pipeline.origins[split.column] == index] if tree else []
    return np.array([cut for split in splits for cut in split.cuts], float)
