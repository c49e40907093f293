"""A model's preparation steps as expressions."""

from collections.abc import Sequence

import numpy as np

from xlmine.data.columns import BLANK, Column
from xlmine.data.rows import Rows
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.expression import Expr
from xlmine.prepare import steps
from xlmine.prepare.pipeline import Pipeline

_NO, _YES = ex.FIRST_POSITION, ex.FIRST_POSITION + 1
_MOST_REPLACED = 8
"""In one expression, since each nests an IF."""


def prepared(pipeline: Pipeline, columns: Sequence[Column], inputs: Sequence[Expr]) -> list[Expr]:
    """What the predictor sees, given the model's inputs."""
    values, rows = list(inputs), Rows.blanks(columns, 0)
    for step in pipeline.steps:
        match step:
            case steps.Keep():
                values = [values[index] for index in step.columns]
            case steps.Components():
                made = _components(step, rows.columns, values)
                values = [*(values[index] for index in step.survivors(len(values))), *made]
            case steps.Flag(column=index):
                values.append(ex.step(step.name, _flag(step, rows.columns[index], values[index])))
            case steps.Relabel() | steps.Replace() | steps.Fill() | steps.Cap() | steps.Scale():
                column = rows.columns[index := step.column]
                values[index] = ex.step(f"{column.name}, {step.kind}", _changed(step, column, values[index]))
        rows = step.apply(rows)
    return values


def _changed(step: steps.Step, column: Column, value: Expr) -> Expr:
    match step:
        case steps.Relabel(codes=codes):
            first = ex.FIRST_POSITION
            return _by_category(f"New categories of {column.name}", column, np.roll(codes, 1) + first, value)
        case steps.Replace(old=old, new=new):
            tests = [(ex.call("=", value, a), ex.constant(b)) for a, b in zip(old, new, strict=True)]
            result = value
            for start in range(0, len(tests), _MOST_REPLACED):
                case = ex.Case(tuple(tests[start : start + _MOST_REPLACED]), result)
                result = ex.step(f"{column.name}, replaced", ex.unless_blank(value, case, np.nan))
            return result
        case steps.Fill(value=filler) if column.is_numeric:
            return ex.unless_blank(value, value, filler)
        case steps.Fill(value=code):
            return ex.choose(ex.call("=", value, ex.BLANK_POSITION), int(code) + ex.FIRST_POSITION, value)
        case steps.Cap(low=low, high=high):
            return ex.unless_blank(value, ex.call("min", ex.call("max", value, low), high), np.nan)
        case steps.Scale(centre=centre, scale=scale):
            return ex.unless_blank(value, _rounded((value - centre) / scale), np.nan)
    raise TypeError(step)


def _flag(step: steps.Flag, column: Column, value: Expr) -> Expr:
    if not column.is_numeric:
        rare = np.isin(np.arange(-1, len(column.levels)), step.rare)
        return _by_category(f"Rare categories of {column.name}", column, np.where(rare, _YES, _NO), value)
    outside = ex.call("or", ex.call("<", value, step.limits[0]), ex.call(">", value, step.limits[1]))
    return ex.unless_blank(value, ex.choose(outside, _YES, _NO), _NO)


def _by_category(title: str, column: Column, positions: np.ndarray, value: Expr) -> Expr:
    return ex.Lookup(ex.Table(title, positions[:, None], ["Number"], [BLANK, *column.levels]), value)


def _components(step: steps.Components, columns: Sequence[Column], values: Sequence[Expr]) -> list[Expr]:
    scores = [
        ex.step(f"{columns[i].name}, z-score", ex.unless_blank(values[i], (values[i] - centre) / scale, 0.0))
        for i, centre, scale in zip(step.columns, step.centres.tolist(), step.scales.tolist(), strict=True)
    ]
    return [
        ex.step(name, _rounded(ex.total(name, [z * weight for z, weight in zip(scores, weights, strict=True)])))
        for name, weights in zip(step.names, step.weights.T.tolist(), strict=True)
    ]


def _rounded(value: Expr) -> Expr:
    return ex.call("floor", value * steps.GRAIN + 0.5) / steps.GRAIN
