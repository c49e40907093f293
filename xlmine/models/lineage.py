"""Fitting a stored model to the table in hand, which may hold raw rows or the columns that xlmine derived from them.

A stored model reads raw columns, and its first steps remake those that it learned from. For a derived table, two
calls give an ordinary model that reads that table instead: `entered` before its columns are matched to the model's
inputs, and `rescaled_for` after.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import encode
from xlmine.data.frames import named
from xlmine.errors import fold, listing
from xlmine.models.baseline import Spread
from xlmine.models.history import History
from xlmine.notices import Notice, Severity
from xlmine.prepare.derived_steps import Arrange, Bin, DatePart, Gap, Unscale
from xlmine.prepare.lineage import Origin, rebuilt, replay, traced
from xlmine.prepare.pipeline import Pipeline
from xlmine.prepare.steps import Rescaling, Scale, Step

if TYPE_CHECKING:
    from xlmine.models.model import Model

M = TypeVar("M", bound="Model | InputSteps")

PREPARED = " (prepared)"
"""After a header that is given to a worksheet function, it says that the cells are as on the training sheet."""


@dataclass(frozen=True, eq=False)
class InputSteps:
    """The part of a model that these functions work on, for reading a test table before there is a model."""

    inputs: tuple[Column, ...]
    pipeline: Pipeline
    baseline: tuple[Spread, ...] = ()


def carrying(model: M, origins: Sequence[Origin], baseline: Mapping[str, Spread]) -> M:
    """The model that reads raw rows, given one that was trained on these columns. `baseline` is by raw column."""
    inputs, steps = replay(origins)
    spreads = tuple(baseline[column.name] for column in inputs) if all(c.name in baseline for c in inputs) else ()
    return _reading(model, inputs, [*steps, *model.pipeline.steps], spreads)


def for_frame(model: M, frame: pd.DataFrame) -> M:
    """The model for a frame whose columns have the names of its inputs."""
    if not (model.pipeline.derivations or History.of(frame).columns):
        return model
    frame = named(frame)
    model, headers = entered(model, frame), {fold(header): header for header in frame}
    return rescaled_for(model, frame, {column.name: headers.get(fold(column.name)) for column in model.inputs})[0]


def entered(model: M, frame: pd.DataFrame) -> M:
    """The model that reads a table's own derived columns, where it could not make them from the table's others."""
    if not model.pipeline.derivations:
        return model
    history = History.of(frame)
    recorded = {header: origin for header in frame if (origin := history[header].origin) and origin.made_by}
    by_key = {origin.key: header for header, origin in recorded.items()}
    others = {fold(header): header for header in frame if header not in recorded}
    present = set(map(fold, frame))

    def exact(origin: Origin) -> bool:
        if not origin.made_by:
            return origin.key in others
        return origin.key in by_key or all(map(exact, origin.made_by.sources))

    def own_column(origin: Origin) -> Origin | None:
        if not origin.made_by or all(map(exact, origin.made_by.sources)):
            return None
        header = by_key.get(origin.key)
        if not header and not origin.raw.keys() <= present:
            # Without a record, a component or a bin is known by its name.
            header = others.get(fold(origin.column.name))
        return Origin(replace(origin.column, name=header, header=""), rescaled=origin.rescaled) if header else None

    return _entered_at(model, own_column)


def for_prepared(model: M) -> M:
    """The model for the very sheet that it was trained on, for where no record can be seen, as in a database."""

    def own_column(origin: Origin) -> Origin | None:
        start = origin.before_cleaning.made_by
        # Blanks that were filled after binning no longer follow from the sheet's numbers, which were filled too.
        if start and isinstance(start.step, Bin | DatePart | Gap | Scale) and not origin.was_filled:
            return None
        return Origin(replace(origin.column, header=""), rescaled=origin.rescaled) if origin.made_by else None

    if not model.pipeline.derivations:
        return model
    model = _entered_at(model, own_column)
    return _unscaling(model, _rescalings(model))


def rescaled_for(model: M, frame: pd.DataFrame, matches: Mapping[str, str | None]) -> tuple[M, list[Notice]]:
    """The model that first takes the table's rescaled numbers back to their units. `matches` is input -> header."""
    history = History.of(frame)
    recorded = {name: origin for name, header in matches.items() if header and (origin := history[header].origin)}
    if recorded:
        return _unscaling(model, {name: origin.rescaled for name, origin in recorded.items() if origin.rescaled}), []
    known = {name: rescaling for name, rescaling in _rescalings(model).items() if matches.get(name)}
    if not _arrives_rescaled(model, frame, matches, known):
        return model, []
    first, *others = known
    sentence = f'"{first}" arrives on another scale than it was trained on'
    if others:
        sentence += f", as {'does' if len(others) == 1 else 'do'} {listing(others, 4)}"
    sentence += ". The values are as Prepare rescaled them, so they are taken back to the original units."
    return _unscaling(model, known), [Notice("other-scale", sentence, severity=Severity.SERIOUS)]


def _trees(model: "Model | InputSteps") -> tuple[list[Origin], Arrange]:
    """How the model makes each column that it was trained on, and the step that then names them."""
    *steps, arrange = model.pipeline.steps[: model.pipeline.derivations]
    assert isinstance(arrange, Arrange)
    made = traced([Origin(column) for column in model.inputs], steps)
    origins = [replace(made[at], rescaled=each) for at, each in zip(arrange.columns, arrange.rescaled, strict=True)]
    return origins, arrange


def _rescalings(model: "Model | InputSteps") -> dict[str, Rescaling]:
    """Input -> how the sheet that the model was trained on showed it."""
    found: dict[str, Rescaling] = {}

    def note(origin: Origin) -> None:
        rescaled = origin.rescaled
        if origin.made_by and isinstance(origin.made_by.step, Scale):
            rescaled, origin = origin.made_by.step.rescaling, origin.made_by.sources[0]
        if rescaled and not origin.before_cleaning.made_by:
            found[origin.before_cleaning.column.name] = rescaled

    if model.pipeline.derivations:
        rebuilt(_trees(model)[0], note)
    return found


def _arrives_rescaled(
    model: "Model | InputSteps", frame: pd.DataFrame, matches: Mapping[str, str | None], known: Mapping[str, Rescaling]
) -> bool:
    """Whether some of these inputs are plainly as Prepare rescaled them, and none is plainly raw."""
    verdicts = set()
    for column, spread in zip(model.inputs, model.baseline, strict=False):
        header = matches.get(column.name)
        if not (header and column.name in known and spread.extent.size):
            continue
        given = encode(frame, [replace(column, name=header)]).rows.values[0]
        if not len(given := given[~np.isnan(given)]):
            continue
        original, (low, high) = known[column.name].original(given), spread.extent
        plausible = np.abs(original - (low + high) / 2) <= high - low
        outside = (given < low) | (given > high)
        given_whole, original_whole = (column.whole & (values % 1 == 0) for values in (given, original))
        long_decimals = np.abs(given * 1e4 - np.round(given * 1e4)) > 1e-6
        if np.mean(~plausible | (given_whole & ~original_whole)) > 0.5:
            verdicts.add("raw")
        elif np.mean(plausible & ((original_whole & ~given_whole) | (outside & long_decimals))) > 0.5:
            verdicts.add("rescaled")
    return verdicts == {"rescaled"}


def _entered_at(model: M, own_column: Callable[[Origin], Origin | None]) -> M:
    """The model that reads, and no longer makes, each column for which `own_column` gives one of the table's."""
    origins, old = _trees(model)
    inputs, (*steps, arrange) = replay(rebuilt(origins, own_column))
    if inputs == model.inputs and len(steps) + 1 == model.pipeline.derivations:
        return model
    later = model.pipeline.steps[model.pipeline.derivations :]
    # The baseline is that of raw rows, and cleaned ones would seem to have drifted from it.
    return _reading(model, inputs, [*steps, replace(old, columns=arrange.reads), *later], baseline=())


def _unscaling(model: M, rescalings: Mapping[str, Rescaling]) -> M:
    inputs, baseline, steps = list(model.inputs), list(model.baseline), []
    for index, column in enumerate(model.inputs):
        if column.is_numeric and (rescaling := rescalings.get(column.name)):
            inputs[index] = replace(column, whole=False)
            steps.append(Unscale(index, rescaling, column.whole))
            if baseline:
                spread = baseline[index]
                baseline[index] = replace(
                    spread, cuts=rescaling.shown(spread.cuts), extent=rescaling.shown(spread.extent)
                )
    return _reading(model, inputs, [*steps, *model.pipeline.steps], baseline) if steps else model


def _reading(model: M, inputs: Sequence[Column], steps: Sequence[Step], baseline: Sequence[Spread]) -> M:
    pipeline = replace(Pipeline.of(inputs, steps), record=model.pipeline.record)
    return replace(model, inputs=tuple(inputs), pipeline=pipeline, baseline=tuple(baseline))
