"""The Coefficients sheet: what each input of a logistic regression does to the odds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xlmine.data.area import Area
from xlmine.data.columns import BLANK, Column
from xlmine.data.rows import Rows
from xlmine.models.linear import Linear
from xlmine.models.logistic import Logistic
from xlmine.models.model import Model
from xlmine.prepare.design import Design, OneHot, Scaled
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Coefficients"
MAX_ROWS = 5_000
_RATIO = '[>=100000]0.0E+00"×";[<0.001]0.0E+00"×";#,##0.000"×"'


@dataclass(frozen=True)
class Change:
    """One row of the table: a change in one input, and what it adds to the log odds or the estimate."""

    name: str
    change: str
    rows: int
    coefficient: float
    comparable: float
    """The same for a category; for a number, what one standard deviation adds."""
    slot: int | None = None
    """Its matrix column; None for the intercept."""
    deviation: float | None = None


def applies(model: Model) -> bool:
    return isinstance(model.predictor, Logistic)


def build(trained: Trained) -> Sheet:
    model, predictor = trained.model, trained.model.predictor
    assert isinstance(predictor, Logistic)
    sizes = trained.examples.class_counts()
    base = max((k for k in range(len(sizes)) if k != model.positive), key=sizes.__getitem__)
    compared = sorted((k for k in range(len(sizes)) if k != base), key=lambda k: k != model.positive)
    subject = f'"{trained.positive_label}"' if len(compared) == 1 else "each class"
    sentence = (
        f'Each change multiplies the odds of {subject} against "{model.classes[base]}" by its odds ratio, with the '
        "other inputs held fixed. The bars show the coefficients on a common footing, by moving each number one "
        "standard deviation. The strongest inputs come first."
    )
    last = LEFT + 8 + (len(compared) > 1)
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), sentence, last)
    listed = [(k, change) for k in compared for change in _of_class(predictor.linear, trained.prepared.rows, k, base)]
    total, listed = len(listed), listed[:MAX_ROWS]
    found = [change for _, change in listed]
    deviations = [change.deviation for change in found]
    effects = [change.comparable for change in found]
    fields = [
        *[Field("Class", [model.classes[k] for k, _ in listed])] * (len(compared) > 1),
        Field("Input", [change.name for change in found]),
        Field("Change", [change.change for change in found]),
        Field("Rows", [change.rows for change in found], theme.COUNT),
        Field("Coefficient", [change.coefficient for change in found], theme.PRECISE, width=13),
        Field("Odds ratio", [_ratio(change.coefficient) for change in found], _RATIO, width=13),
        Field("Standard deviation (SD)", deviations, layout.number_format(deviations)),
        Field("Odds ratio per SD", [c.deviation and _ratio(c.comparable) for c in found], _RATIO, width=13),
        *bar_fields("Lowers the odds", "Raises the odds", len(found)),
    ]
    placed = layout.table(sheet, TOP, fields, main=True)
    for row, change in enumerate(found, placed.body.top):
        if 0 < abs(change.coefficient) < 0.001:
            place = (row, placed.body.right - 5)
            sheet.put(*place, change.coefficient, sheet.cells[place][1].but(format="0.00E+00"))
    raising = trained.colors[model.positive] if len(compared) == 1 else theme.ORANGE
    opposed_bars(sheet, placed.column(len(fields) - 2), effects, (trained.colors[base], raising))
    penalty = trained.trainer.options.penalty if model.algorithm == "logistic" else None
    notes = [
        "Coefficients are changes in the natural logarithm of the odds. The intercept is the log odds when every "
        "number is 0 and every category is the one that the others are compared with, its commonest.",
        *[f"A penalty of {penalty or 0:g} pulls them toward zero; a penalty of 0 gives the classical estimates."]
        * bool(penalty),
        *[f"These are the first {MAX_ROWS:,} of {total:,} coefficients."] * (total > MAX_ROWS),
    ]
    for offset, note in enumerate(notes, 1):
        layout.paragraph(sheet, placed.next_row + offset, note, last, theme.NOTE)
    return sheet


def bar_fields(left: str, right: str, rows: int) -> list[Field]:
    """A table's two columns for `opposed_bars`, which fills them."""
    sides = ((left, "right"), (right, "left"))
    return [Field(header, [None] * rows, width=20, style=theme.BODY.but(align=align)) for header, align in sides]


def opposed_bars(
    sheet: Sheet, left: Area, values: Sequence[float], colors: tuple[str, str], shown: str = theme.SCORE
) -> None:
    """Bars that grow left in `left` for negative values, and right in the next column for positive ones."""
    high = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    for side, (sign, color) in enumerate(zip((-1, 1), colors, strict=True)):
        area = Area(left.top, left.left + side, left.bottom, left.left + side)
        for row, value in enumerate(values, left.top):
            style = theme.BODY.but(format=shown, align="left" if side else "right", indent=side)
            sheet.put(row, area.left, value if sign * value > 0 else None, style)
        ends = {"min_value": min(sign * high, 0), "max_value": max(sign * high, 0)}
        rule = {"type": "data_bar", "bar_color": theme.bar(color), "bar_solid": True, "bar_no_border": True}
        negative = {"bar_negative_color": theme.bar(color), "bar_axis_color": theme.GREY}
        sheet.rules.append((area, rule | negative | ends | {"min_type": "num", "max_type": "num"}))


def _of_class(linear: Linear, rows: Rows, k: int, base: int) -> list[Change]:
    """For class `k` against `base`."""
    pairs = zip(linear.design.terms, rows.values, strict=True)
    counts = np.concatenate([np.bincount(term.entries(values)[0], minlength=term.width) for term, values in pairs])
    weights, intercept = linear.weights[:, k] - linear.weights[:, base], linear.intercepts[k] - linear.intercepts[base]
    return changes(linear.design, weights, float(intercept), counts, len(rows))


def changes(design: Design, weights: np.ndarray, intercept: float, counts: np.ndarray, rows: int) -> list[Change]:
    """The intercept, then each input's changes, the strongest input first. `counts` are each matrix column's rows."""
    groups = []
    for column, term, span in zip(design.columns, design.terms, design.spans, strict=True):
        own, shares = weights[span], counts[span] / rows
        if isinstance(term, Scaled):
            intercept -= own[0] * term.centre / term.scale
            mean, found = own[1:] @ shares[1:], _number(column, term, own, counts[span], span.start)
        else:
            intercept += own[shares.argmax()]
            mean, found = own @ shares, _category(column, term, own, counts[span], span.start)
        groups.append((np.square(own) @ shares - mean**2, list(found)))
    ranked = [change for _, found in sorted(groups, key=lambda group: -group[0]) for change in found]
    return [Change("(intercept)", "", rows, intercept, math.nan), *ranked]


def _number(column: Column, term: Scaled, weights: np.ndarray, counts: np.ndarray, start: int) -> Iterator[Change]:
    step = "1 day later" if column.kind == "date" else "1 more"
    yield Change(column.name, step, counts[0], weights[0] / term.scale, weights[0], start, term.scale)
    if term.flagged:
        yield Change(column.name, f"{BLANK}, not the mean", counts[1], weights[1], weights[1], start + 1)


def _category(column: Column, term: OneHot, weights: np.ndarray, counts: np.ndarray, start: int) -> Iterator[Change]:
    labels, usual = term.labels(column), counts.argmax()
    for slot, (label, weight) in enumerate(zip(labels, weights - weights[usual], strict=True)):
        if slot != usual:
            yield Change(column.name, f"{label}  vs  {labels[usual]}", counts[slot], weight, weight, start + slot)


def _ratio(coefficient: float) -> float | None:
    return math.exp(coefficient) if abs(coefficient) < 700 else None
