"""The Action List: the best rows on a page that can be handed over, with who, how likely, why, and room for notes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from xlmine.data.rows import Rows
from xlmine.data.table import Table
from xlmine.models.model import Model
from xlmine.reports.score.columns import ScoreColumn
from xlmine.reports.score.scores import Heading, hide_rows, new_sheet, renamed, repeated
from xlmine.scoring import headers
from xlmine.scoring.reasons import evidence
from xlmine.scoring.scores import Scores
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Action List"
NOTHING = "Nothing stands out"
_MOST_IDENTIFIERS = 4
_MOST_REASONS = 3
_FAINT = 0.15
"""A reason weaker than this share of the row's strongest goes unsaid."""
_ROOM_TO_WRITE = 24
"""The least height of a row, in points."""


def build(
    heading: Heading,
    table: Table,
    identifiers: Sequence[str],
    keyed: bool,
    rows: np.ndarray,
    scores: Scores,
    columns: Sequence[ScoreColumn],
    hidden_inputs: Collection[str],
) -> Sheet:
    """`rows` are the positions in the table of the best rows, best first.

    Unless the `identifiers` are `keyed`, they may not tell rows apart, so the row numbers are given too.
    """
    model = scores.model
    figures = [each for each in columns if each.key != "probabilities" or each.position == model.ranked_by]
    why = main_reasons(model, scores.encoded.rows.take(rows), hidden_inputs)
    own = [
        *(replace(each.field, format="0%") if each.key == "probabilities" else each.field for each in figures),
        Field(headers.REASON, why, width=40, max_width=76),
        Field(headers.NOTES, [None] * len(rows), width=30, style=theme.BODY.but(left=theme.RULE, align="left")),
    ]
    who = [replace(each, max_width=32) for each in repeated(table, identifiers[:_MOST_IDENTIFIERS], rows)]
    who = renamed(who, [each.header for each in own], " (source)")
    if not keyed:
        who.append(Field(headers.ROW, table.row_numbers[rows], "0"))
    fields = [*who, *own]
    sheet = new_sheet(ROLE, heading, LEFT + len(fields) - 1)
    body = layout.table(sheet, heading.header_row, fields, main=True).body
    wrapped = layout.row_heights(sheet)
    sheet.heights |= {row: max(wrapped.get(row, 0), _ROOM_TO_WRITE) for row in range(body.top, body.bottom + 1)}
    hide_rows(sheet, table, rows, body.top)
    return sheet


def main_reasons(model: Model, rows: Rows, hidden_inputs: Collection[str] = ()) -> list[str]:
    """For each row, the few values that most raise its score. Of a hidden input only the name is given."""
    pulls, _ = evidence(model, rows, toward=model.ranked_by)  # Rows x inputs.
    strongest = np.argsort(-pulls, axis=1, kind="stable")[:, :_MOST_REASONS]
    floors = np.maximum(_FAINT * pulls.max(axis=1), 1e-9)

    def fact(row: int, index: int) -> str:
        column = rows.columns[index]
        return (
            column.name if column.name in hidden_inputs else f"{column.name} = {column.show(rows.values[index][row])}"
        )

    return [
        "; ".join(fact(row, index) for index in indexes if pulls[row, index] > floors[row]) or NOTHING
        for row, indexes in enumerate(strongest.tolist())
    ]
