"""Scores beside the data. A model's earlier scores there are refreshed, and nothing that a user typed is lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from xlmine.data.area import Area
from xlmine.data.table import Table
from xlmine.errors import listing
from xlmine.notices import Notice
from xlmine.reports.score.formula_scores import FIXED, WORKING_HEADER, ScoreFormulas
from xlmine.reports.score.scores import (
    Heading,
    blocks_beside,
    body_rows,
    renamed,
    repeated,
    sheet_of,
    with_gaps,
)
from xlmine.scoring.headers import ROW
from xlmine.sheets.layout import Field
from xlmine.sheets.sheet import FormulaColumn
from xlmine.tasks.score.live import make_live
from xlmine.tasks.score.marks import Mark, cells_checksum, marks_in, new_mark, text_checksum
from xlmine.tasks.score.on_sheet import identifiers
from xlmine.tasks.score.run import Additions, Run
from xlmine.workbook.interface import NewCells, Workbook
from xlmine.workbook.store.inputs import grid_value

EARLIER_ROLE = "Earlier Scores"
_WORKING = text_checksum(WORKING_HEADER)
_NO_CELLS = cells_checksum([])


@dataclass(frozen=True, eq=False)
class Earlier:
    """A column that this model wrote before."""

    mark: Mark
    header: Any
    cells: list[Any]
    """From the table's first row of data to its last, whether or not this run scores them all."""
    edited: bool
    """It is not known to be as xlmine left it."""


class Planned(NamedTuple):
    """What goes in one of the sheet's columns."""

    purpose: str
    """The checksum of the header that xlmine would give it, by which a later run knows it."""
    field: Field


def beside_the_data(book: Workbook, run: Run) -> Additions:
    table, out, columns = run.table, Additions(), run.columns()
    model = text_checksum(run.found.home[1].entry.defined_name if run.found.home else run.found.name)
    purposes = {column.role: text_checksum(column.field.header) for column in columns}
    marks = marks_in(book, table.sheet, table.area.top)
    free = next(column for column in count(table.area.right + 1) if column not in marks)
    earlier = _earlier(book, table, {at: m for at, m in marks.items() if table.area.left < at < free}, model)
    # The first release did not say which model wrote a column, so only a header that is wanted again claims one.
    earlier = {at: old for at, old in earlier.items() if old.mark.model or old.mark.purpose in purposes.values()}

    reused, fresh = {old.mark.purpose: at for at, old in earlier.items()}, count(free)
    places = {role: reused[purpose] if purpose in reused else next(fresh) for role, purpose in purposes.items()}
    area = Area(table.area.top, min(places.values()), table.area.bottom, max(places.values()))
    refreshed = ", in place of this model's earlier ones" if earlier else ""
    out.lines.append(f"The scores are in {table.sheet}!{area.a1()}{refreshed}.")
    plan: dict[int, Planned] = {}
    if run.request.form != "values":
        spare = chain((at for at, old in earlier.items() if old.mark.purpose == _WORKING), fresh)
        formulas = ScoreFormulas(run.scores, places, spare, (table.row_numbers[0], table.row_numbers[-1]), linked=False)
        source = dict(zip(table.frame.columns, table.column_numbers, strict=True))
        columns, _ = make_live(book, run, columns, formulas, source, out)
        if plan := {at: Planned(_WORKING, column.field) for at, column in formulas.working.items()}:
            out.lines.append("The grey columns are their workings: hide them, but keep them.")
    plan |= {places[column.role]: Planned(purposes[column.role], column.field) for column in columns}

    # Old scores that this run does not replace would pass for new ones, so they are cleared.
    idle = {at: old for at, old in earlier.items() if at not in plan}
    plan |= {at: Planned(old.mark.purpose, Field(old.header, [None] * len(run.rows))) for at, old in idle.items()}
    if cleared := [old.header for old in idle.values() if any(old.cells) and old.mark.purpose != _WORKING]:
        out.lines.append(f"This run does not give {listing(cleared)}, so the old values there are cleared.")

    plan = _headed(dict(sorted(plan.items())), table, earlier)
    blocks = [block for at, each in plan.items() for block in blocks_beside(table, [each.field], at)]
    out.cells.append(NewCells(table.sheet, blocks, refreshed=set(earlier)))
    out.names |= _new_marks(table, model, plan, marks)
    if edited := [old for old in earlier.values() if old.edited]:
        _keep_copy(run, edited, out)
    return out


def _earlier(book: Workbook, table: Table, marks: Mapping[int, Mark], model: str) -> dict[int, Earlier]:
    """Those of the marked columns that this model may have written."""
    marks = {at: mark for at, mark in sorted(marks.items()) if mark.model in (model, "")}
    if not marks:
        return {}
    body = body_rows(table)
    grid = book.cells(table.sheet, Area(table.area.top, min(marks), table.area.bottom, max(marks)))
    formulas, found = set(book.contents(table.sheet).formulas), {}
    for at, mark in marks.items():
        header = grid_value(grid, table.area.top, at) if table.has_header else None
        cells = [grid_value(grid, row, at) for row in body]
        typed = [cell for row, cell in zip(body, cells, strict=True) if (row, at) not in formulas]
        if mark.cells not in (_NO_CELLS, "") and len(typed) < len(cells):
            # The user has put formulas among our values. A copy would keep only their results, so the column stays.
            continue
        purpose = mark.purpose or _purpose_of(header)
        edited = cells_checksum(typed) not in (mark.cells, _NO_CELLS)
        found[at] = Earlier(mark._replace(purpose=purpose), header or "", cells, edited)
    return found


def _purpose_of(header: Any) -> str:
    text = str(header)
    return _WORKING if text.startswith(WORKING_HEADER) else text_checksum(text.removesuffix(FIXED))


def _headed(plan: Mapping[int, Planned], table: Table, earlier: Mapping[int, Earlier]) -> dict[int, Planned]:
    """A new column gets a header that the table does not have. An old one that was renamed keeps its name."""
    headers = {
        at: old.header for at, old in earlier.items() if old.header and _purpose_of(old.header) != plan[at].purpose
    }
    taken = [name for name, at in zip(table.frame, table.column_numbers, strict=True) if at not in plan]
    others = [at for at in plan if at not in headers]
    named = renamed([plan[at].field for at in others], [*taken, *map(str, headers.values())])
    headers |= {at: field.header for at, field in zip(others, named, strict=True)}
    return {at: Planned(purpose, replace(field, header=headers[at])) for at, (purpose, field) in plan.items()}


def _new_marks(table: Table, model: str, plan: Mapping[int, Planned], old: Mapping[int, Mark]) -> dict[str, str | None]:
    """The changes to the defined names."""

    def header(column: int) -> str:
        return Area.cell(table.area.top, column).on(table.sheet)

    names: dict[str, str | None] = {mark.name: None for at, mark in old.items() if at in plan}
    # One mark of the first release covers many columns, and those that stay must not lose it.
    names |= {new_mark(): header(at) for at, mark in old.items() if mark.name in names and at not in plan}
    for at, (purpose, field) in plan.items():
        cells = (
            _NO_CELLS if isinstance(field.values, FormulaColumn) else cells_checksum(np.asarray(field.values).tolist())
        )
        names[new_mark(model, purpose, cells)] = header(at)
    return names


def _keep_copy(run: Run, edited: Sequence[Earlier], out: Additions) -> None:
    table = run.table
    keys = repeated(table, identifiers(table, run.matches), np.arange(len(table.frame)))
    fields = [
        Field(ROW, np.array(body_rows(table)) + 1, "0"),
        *(replace(key, values=with_gaps(table, key.values)) for key in keys),
        *(Field(str(old.header or "Score"), old.cells) for old in edited),
    ]
    stamp = f"These columns of {table.sheet} as they stood until {run.when:%Y-%m-%d at %H:%M}."
    out.sheets.append(sheet_of(Heading(f"{EARLIER_ROLE}: {run.found.name}", stamp), renamed(fields, []), EARLIER_ROLE))
    sentence = (
        f"The old {listing((old.header for old in edited), 6)} may have been edited, so a copy of what was there is "
        f"kept on a new {EARLIER_ROLE} sheet."
    )
    out.warnings.append(Notice("edited-scores", sentence))
