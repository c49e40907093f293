"""What a model's Summary says of its preparation steps."""

from typing import NamedTuple

from xlmine.data.rows import Rows
from xlmine.insight.influence import Influence
from xlmine.models.model import Model
from xlmine.reports.common import summary_parts as parts
from xlmine.sheets.sheet import Sheet

_FOLDS = "In testing, the steps learned from the training rows only. Scoring repeats them, and removes no row."


class Line(NamedTuple):
    name: str
    kind: str
    blanks: int | None
    strength: float | None


def section(sheet: Sheet, row: int, model: Model) -> int:
    notes = model.pipeline.notes()
    return parts.sentences(sheet, row, "Preparation", notes and [*notes, _FOLDS])


def input_lines(model: Model, rows: Rows, influence: Influence) -> list[Line]:
    """The inputs, strongest first. Where the strengths are of the prepared columns, those that steps made join them."""
    names = influence.names
    origins = range(len(names)) if names == rows.names else model.pipeline.origins
    strengths = dict(zip(origins, influence.strengths.tolist(), strict=True))
    lines = [
        Line(column.name, column.kind.capitalize(), int(rows.blank(index).sum()), strengths.get(index))
        for index, column in enumerate(rows.columns)
    ]
    made = (index for index, origin in enumerate(origins) if origin is None)
    lines += [Line(names[index], "Made by a step", None, float(influence.strengths[index])) for index in made]
    return sorted(lines, key=lambda line: (line.strength is None, -(line.strength or 0)))
