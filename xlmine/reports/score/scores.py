"""The score columns, and the two places they can go: a Scores sheet, or beside the data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from xlmine.data.table import Table
from xlmine.errors import fold
from xlmine.export.expressions.program import class_cells
from xlmine.models.classifier import Classifier
from xlmine.scoring import headers
from xlmine.scoring.notes import notes
from xlmine.scoring.reasons import cluster_labels, reasons
from xlmine.scoring.scores import Scores
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Block, FormulaColumn, Sheet

ROLE = "Scores"
PROBABILITY = "0.0%"
_HEADING_COLUMNS = 10
_SENTENCE_WIDTH = 250
_LABEL_WIDTH = 100
"""Rows of data cannot wrap, so their columns grow this wide before text is cut off."""
_SCREEN_WIDTH = 180
_MOST_BARS = 20_000


@dataclass(frozen=True, eq=False)
class Output:
    key: str
    """Which of a request's outputs it is, or "working"."""
    field: Field
    position: int = 0
    """Among the probabilities, its class."""

    def but(self, **changes: Any) -> "Output":
        return replace(self, field=replace(self.field, **changes))


def outputs(scores: Scores, keys: Collection[str], rows: np.ndarray, spss: bool = False) -> list[Output]:
    """The columns named in `keys`, for the table's rows at the positions `rows`."""
    model, names = scores.model, headers.headers(scores.model, spss)
    scored = scores.scored[rows]
    among = (np.cumsum(scores.scored) - 1)[rows[scored]]

    def spread(values: np.ndarray) -> np.ndarray:
        if scored.all():
            return values
        column = np.full(len(rows), None, object)
        column[scored] = values
        return column

    def add(
        key: str, header: str, values: np.ndarray, format: str | None = None, position: int = 0, **look: Any
    ) -> None:
        if key in keys:
            found.append(Output(key, Field(header, spread(values[among]), format, **look), position))

    found: list[Output] = []
    if isinstance(model, Classifier):
        left = theme.BODY.but(align="left")
        add("prediction", names.prediction, class_cells(model)[scores.chosen], style=left, max_width=_LABEL_WIDTH)
        add("confidence", names.confidence, scores.answer, PROBABILITY)
        for k, color in enumerate(theme.class_colors(len(model.classes), model.positive)):
            bar = color if k == model.positive and len(rows) <= _MOST_BARS else None
            look = {"color": color, "bar": bar, "width": 13 if bar else 10}
            add("probabilities", names.probabilities[k], scores.outputs[:, k], PROBABILITY, k, **look)
    elif model.task == "estimate":
        add("prediction", names.prediction, scores.answer, _amount_format(scores))
    else:
        add("prediction", names.prediction, np.array(cluster_labels(model), object)[scores.chosen])
        add("distance", names.confidence, scores.answer, theme.SCORE)
    if "rank" in keys or "decile" in keys:
        add("rank", headers.RANK, scores.ranks, theme.COUNT)
        add("decile", headers.DECILE, scores.deciles, "0")
    if "reason" in keys:
        why = np.array(reasons(model, scores.encoded.rows.take(rows[scored])), object)
        found.append(Output("reason", Field(headers.REASON, spread(why), max_width=_SENTENCE_WIDTH)))
    if "notes" in keys:
        doubts = notes(model, scores.encoded)[rows]
        width = min(max(map(layout.text_width, set(doubts))) + 3, _SENTENCE_WIDTH)
        found.append(Output("notes", Field(headers.NOTES, doubts, width=width, max_width=_SENTENCE_WIDTH)))
    return found


def _amount_format(scores: Scores) -> str:
    """About four significant digits of the typical estimate."""
    target = scores.model.target  # type: ignore[attr-defined]
    if target.kind == "date":
        return theme.DATE
    decimals = int(np.clip(3 - np.floor(np.log10(np.median(np.abs(scores.answer)) or 1)), 0, 10))
    return "#,##0" + "." * bool(decimals) + "0" * decimals


def repeated(table: Table, names: Sequence[str], rows: np.ndarray) -> list[Field]:
    """Source columns as they were. `rows` in the table's own order means all of them."""
    whole = len(rows) == len(table.frame) and bool(np.all(rows[1:] > rows[:-1]))
    cells = (table.cells[name] for name in names)
    return [
        Field(name, values if whole else [values[row] for row in rows.tolist()], max_width=_LABEL_WIDTH)
        for name, values in zip(names, cells, strict=True)
    ]


def renamed(fields: Sequence[Field], taken: Sequence[str], suffix: str = "") -> list[Field]:
    """The fields, with a `suffix` or a number on each header that is already `taken`."""
    used, result = set(map(fold, taken)), []
    for field in fields:
        tries = (field.header + suffix * (n > 0) + (f" {n}" if n > 1 else "") for n in count())
        header = next(header for header in tries if fold(header) not in used)
        used.add(fold(header))
        result.append(replace(field, header=header))
    return result


@dataclass(frozen=True)
class Heading:
    title: str
    stamp: str
    findings: Sequence[tuple[Any, theme.Style]] = ()

    @property
    def header_row(self) -> int:
        return layout.TOP + len(self.findings)


def sheet_of(heading: Heading, shown: Sequence[Field], hidden: Sequence[Field] = ()) -> Sheet:
    last = LEFT + min(len(shown), _HEADING_COLUMNS) - 1
    sheet = layout.new_sheet(ROLE, heading.title, heading.stamp, last)
    gap = sheet.heights.pop(2)
    for row, (text, style) in enumerate(heading.findings, 2):
        layout.paragraph(sheet, row, text, last, style)
    sheet.heights[heading.header_row - 1] = gap
    layout.data_table(sheet, heading.header_row, [*shown, *hidden])
    sheet.hidden_columns.update(range(LEFT + len(shown), LEFT + len(shown) + len(hidden)))
    if sum(sheet.widths[LEFT + offset] for offset in range(len(shown))) > _SCREEN_WIDTH:
        named = 2 if sheet.widths[LEFT + 1] < _SCREEN_WIDTH / 4 else 1
        sheet.freeze = (heading.header_row + 1, LEFT + named)
    shortfall = 70 - sum(sheet.widths[column] for column in range(LEFT, last + 1))
    for column in range(LEFT, last + 1) if shortfall > 0 else ():
        sheet.widths[column] += shortfall / (last + 1 - LEFT)
    return sheet


def has_header(table: Table) -> bool:
    return bool(table.row_numbers[0] - 1 > table.area.top)


def blocks_beside(table: Table, fields: Sequence[Field]) -> list[Block]:
    """The fields in the first columns right of the table, level with their rows."""
    left, numbers = table.area.right + 1, table.row_numbers
    styles = [theme.PLAIN.but(format=field.format, color=field.style.color) for field in fields]
    blocks = []
    if has_header(table):
        looks = [theme.HEADER.but(fill=theme.NAVY if style.color == theme.INK else theme.GREY) for style in styles]
        blocks.append(Block(table.area.top, left, [[field.header] for field in fields], looks))
    starts = [0, *(np.flatnonzero(np.diff(numbers) != 1) + 1).tolist()]
    for start, stop in zip(starts, [*starts[1:], len(numbers)], strict=True):
        blocks.append(Block(int(numbers[start]) - 1, left, [_part(f.values, start, stop) for f in fields], styles))
    return blocks


def _part(values: Any, start: int, stop: int) -> Any:
    return (
        replace(values, values=values.values[start:stop]) if isinstance(values, FormulaColumn) else values[start:stop]
    )
