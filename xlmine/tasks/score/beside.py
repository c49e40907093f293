"""Scores beside the data. A model's earlier scores there are refreshed, and nothing that a user typed is lost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np

from xlmine.data.area import Area
from xlmine.data.table import Table
from xlmine.errors import listing
from xlmine.notices import Notice
from xlmine.reports.score.formula_scores import FIXED, WORKING_HEADER, Formulas
from xlmine.reports.score.scores import Heading, blocks_beside, has_header, renamed, repeated, sheet_of
from xlmine.scoring import headers
from xlmine.sheets import theme
from xlmine.sheets.layout import Field
from xlmine.sheets.sheet import Block, FormulaColumn, Sheet
from xlmine.tasks.score.live import make_live
from xlmine.tasks.score.marks import Mark, cells_checksum, marks_in, new_mark, text_checksum
from xlmine.tasks.score.on_sheet import identifiers
from xlmine.tasks.score.run import Run, Written
from xlmine.workbook.interface import NewCells, Workbook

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


def beside_the_data(book: Workbook, run: Run) -> Written:
    table, out, columns = run.table, Written(), run.columns()
    model = text_checksum(run.found.home[1].entry.defined_name if run.found.home else run.found.name)
    purposes = {column.role: text_checksum(column.field.header) for column in columns}
    marks = marks_in(book, table.sheet, table.area.top)
    right = next(column for column in count(table.area.right + 1) if column not in marks)
    earlier = _earlier(book, table, {at: m for at, m in marks.items() if table.area.left < at < right}, model)
    # The first release did not say which model wrote a column, so only a header that is wanted again claims one.
    earlier = {at: old for at, old in earlier.items() if old.mark.model or old.mark.purpose in purposes.values()}
    reused, fresh = {old.mark.purpose: at for at, old in earlier.items()}, count(right)
    places = {role: reused[purpose] if purpose in reused else next(fresh) for role, purpose in purposes.items()}
    fields: dict[int, tuple[str, Field]] = {}  # Column -> the checksum of its purpose, and what goes in it.
    if run.request.form != "values":
        spare = chain((at for at, old in earlier.items() if old.mark.purpose == _WORKING), fresh)
        formulas = Formulas(run.scores, places, spare, (table.row_numbers[0], table.row_numbers[-1]), linked=False)
        source = dict(zip(table.frame.columns, table.column_numbers, strict=True))
        columns, _ = make_live(book, run, columns, formulas, source, out)
        fields = {at: (_WORKING, column.field) for at, column in formulas.working.items()}
    working = len(fields)
    fields |= {places[column.role]: (purposes[column.role], column.field) for column in columns}
    idle = {at: old for at, old in earlier.items() if at not in fields}
    fields |= {at: (old.mark.purpose, Field(old.header, [None] * len(run.rows))) for at, old in idle.items()}
    fields = _headed(dict(sorted(fields.items())), table, earlier)

    blocks = [block for at, (_, field) in fields.items() for block in blocks_beside(table, [field], at)]
    out.cells.append(NewCells(table.sheet, [*blocks, *_emptied_gaps(table, earlier)], refreshed=set(earlier)))
    for old in earlier.values():
        out.names[old.mark.name] = None
    for at, mark in marks.items():
        if mark.name in out.names and at not in earlier:
            out.names[new_mark()] = Area.cell(table.area.top, at).on(table.sheet)
    for at, (purpose, field) in fields.items():
        cells = _NO_CELLS if isinstance(field.values, FormulaColumn) else cells_checksum(_listed(field.values))
        out.names[new_mark(model, purpose, cells)] = Area.cell(table.area.top, at).on(table.sheet)

    area = Area(table.area.top, min(places.values()), int(table.row_numbers[-1]) - 1, max(places.values()))
    refreshed = ", in place of this model's earlier ones" if earlier else ""
    out.lines.append(f"The scores are in {table.sheet}!{area.a1()}{refreshed}.")
    if working:
        out.lines.append(f"The {working:,} grey columns are their workings: hide them, but keep them.")
    if emptied := [old.header for old in idle.values() if any(old.cells) and old.mark.purpose != _WORKING]:
        out.lines.append(f"This run does not give {listing(emptied)}, so the old values there are cleared.")
    if edited := [old for old in earlier.values() if old.edited]:
        out.sheets.append(_earlier_sheet(run, edited))
        sentence = (
            f"The old {listing((old.header for old in edited), 6)} may have been edited, so a copy of what was there "
            f"is kept on a new {EARLIER_ROLE} sheet."
        )
        out.warnings.append(Notice("edited-scores", sentence))
    return out


def _earlier(book: Workbook, table: Table, marks: Mapping[int, Mark], model: str) -> dict[int, Earlier]:
    """Those of the marked columns that this model may have written."""
    marks = {at: mark for at, mark in sorted(marks.items()) if mark.model in (model, "")}
    if not marks:
        return {}
    body = _body(table)
    grid = book.cells(table.sheet, Area(table.area.top, min(marks), table.area.bottom, max(marks)))
    formulas, found = set(book.contents(table.sheet).formulas), {}
    for at, mark in marks.items():
        column = {}
        if 0 <= (offset := at - grid.left) < len(grid.rows[0] if len(grid.rows) else ()):
            column = {row: cells[offset] for row, cells in enumerate(grid.rows, grid.top)}
        header = column.get(table.area.top) if has_header(table) else ""
        typed = [column.get(row) for row in body if (row, at) not in formulas]
        if mark.cells not in (_NO_CELLS, "") and len(typed) < len(body):
            # The user has put formulas among our values. A copy would keep only their results, so the column stays.
            continue
        checksum = cells_checksum(typed)
        if not mark.model:
            text = str(header).removesuffix(FIXED)
            mark = mark._replace(purpose=text_checksum(text))
        found[at] = Earlier(mark, header, [column.get(row) for row in body], checksum not in (mark.cells, _NO_CELLS))
    return found


def _headed(
    fields: Mapping[int, tuple[str, Field]], table: Table, earlier: Mapping[int, Earlier]
) -> dict[int, tuple[str, Field]]:
    """A new column gets a header that the table does not have. An old one keeps its own, which may be the user's."""
    taken = [name for name, at in zip(table.frame, table.column_numbers, strict=True) if at not in fields]
    kept = {}
    for at, old in earlier.items():
        purpose, field = fields[at]
        ours = text_checksum(str(old.header).removesuffix(FIXED)) == purpose or str(old.header).startswith(
            WORKING_HEADER
        )
        if old.header not in (None, "") and not ours:
            kept[at] = purpose, replace(field, header=old.header)
    taken += [str(field.header) for _, field in kept.values()]
    others = {at: each for at, each in fields.items() if at not in kept}
    named = renamed([field for _, field in others.values()], taken)
    return kept | {at: (purpose, field) for (at, (purpose, _)), field in zip(others.items(), named, strict=True)}


def _emptied_gaps(table: Table, earlier: Mapping[int, Earlier]) -> Iterator[Block]:
    """Blanks for the old scores of rows that this run leaves out, which would pass for new ones."""
    gaps = np.setdiff1d(_body(table), table.row_numbers - 1)
    for rows in np.split(gaps, np.flatnonzero(np.diff(gaps) != 1) + 1):
        for at, old in earlier.items():
            if any(old.cells[row - _body(table).start] not in (None, "") for row in rows.tolist()):
                yield Block(int(rows[0]), at, [[None] * len(rows)], [theme.PLAIN])


def _earlier_sheet(run: Run, edited: Sequence[Earlier]) -> Sheet:
    table, body = run.table, _body(run.table)
    at = dict(zip((table.row_numbers - 1).tolist(), count(), strict=False))
    keys = repeated(table, identifiers(table, run.matches), np.arange(len(table.frame)))
    keys = [replace(key, values=[key.values[at[row]] if row in at else None for row in body]) for key in keys]
    old = [Field(str(each.header or "Score"), each.cells) for each in edited]
    fields = renamed([Field(headers.ROW, np.array(body) + 1, "0"), *keys, *old], [])
    sentence = (
        f"These columns of {table.sheet} as they stood before they were refreshed on {run.when:%Y-%m-%d at %H:%M}."
    )
    return sheet_of(Heading(f"{EARLIER_ROLE}: {run.found.name}", sentence), fields, EARLIER_ROLE)


def _body(table: Table) -> range:
    """The sheet's rows below the table's header, counted from 0."""
    return range(table.area.top + has_header(table), table.area.bottom + 1)


def _listed(values: Any) -> list[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values
