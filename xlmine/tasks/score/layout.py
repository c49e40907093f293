"""One scoring run's columns, in the form and the place that were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xlmine.data.area import Area
from xlmine.data.selection import unfit_reason
from xlmine.data.table import Table
from xlmine.errors import XlmineError, without_flags
from xlmine.export.expressions.program import program_of
from xlmine.export.expressions.spellings import odd_spellings
from xlmine.export.formulas.printer import TextCells
from xlmine.models.classifier import Classifier
from xlmine.reports.score import formula_scores, scores
from xlmine.reports.score.formula_scores import Frame
from xlmine.reports.score.formula_tables import Shelf, free_prefix
from xlmine.reports.score.scores import Heading, Output
from xlmine.scoring import headers
from xlmine.scoring.scores import Scores
from xlmine.sheets import theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Formula, FormulaColumn, Sheet
from xlmine.tasks.export import Found
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.score.request import OPTIONAL, ScoreRequest
from xlmine.workbook.interface import NewCells, Workbook
from xlmine.workbook.store.names import SCORES, pointed_at, token

MAX_REPEATED = 20_000
"""Above this many rows, a Scores sheet repeats only the key columns unless it is asked for more."""
MAX_ODD_SPELLINGS = 5_000
MAX_FORMULAS = 3_000_000
MAX_FORMULA_CHARACTERS = 300_000_000
_STALE_NOTICE = "The model has been retrained since, so these formulas are stale. Score again to refresh them."


@dataclass(frozen=True, eq=False)
class Run:
    request: ScoreRequest
    found: Found
    table: Table
    matches: dict[str, str | None]
    scores: Scores
    rows: np.ndarray
    """The positions of the table's rows that are written, in their order."""
    keys: set[str]
    stamp: str


@dataclass
class Placed:
    sheets: list[Sheet] = field(default_factory=list)
    cells: list[NewCells] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def lay_out(book: Workbook, run: Run, findings: Outcome) -> Placed:
    request, placed = run.request, Placed()
    if request.form != "values":
        _check_size(len(run.rows) * len(run.keys), 0)
        if len(run.rows) > formula_scores.MAX_RANKED and run.keys & {"rank", "decile"}:
            placed.warnings.append(
                f"Ranks of more than {formula_scores.MAX_RANKED:,} rows would be slow to recalculate, so they are "
                "written as values and will not follow changes."
            )
    outputs = scores.outputs(run.scores, run.keys, run.rows, request.spss_names)
    (_beside if request.place == "beside" else _on_sheet)(book, run, outputs, findings, placed)
    return placed


def _beside(book: Workbook, run: Run, outputs: list[Output], _: Outcome, placed: Placed) -> None:
    table = run.table
    left, first, last = table.area.right + 1, int(table.row_numbers[0]), int(table.row_numbers[-1])
    columns = dict(zip(table.frame.columns, table.column_numbers, strict=True))
    outputs, working = _live(book, run, outputs, columns, Frame(left, left + len(outputs), first, last), placed)
    fields = scores.renamed([*(output.field for output in outputs), *working], list(table.frame.columns))
    placed.cells.append(NewCells(table.sheet, scores.blocks_beside(table, fields)))
    # Marked, so that they are not taken for inputs the next time a model is trained on this table.
    placed.names[SCORES + token()] = Area(table.area.top, left, table.area.top, left + len(fields) - 1).on(table.sheet)
    area = Area(table.area.top, left, last - 1, left + len(outputs) - 1)
    placed.lines.append(f"The scores are in {table.sheet}!{area.a1()}.")
    if working:
        placed.lines.append(
            f"The {len(working):,} grey columns after them are their workings: hide them, but keep them."
        )


def _on_sheet(book: Workbook, run: Run, outputs: list[Output], findings: Outcome, placed: Placed) -> None:
    table, request = run.table, run.request
    names = _repeated(run, placed)
    source = scores.repeated(table, names, run.rows)
    live = request.form != "values"
    heading = _heading(run, findings, live)
    # Sentences are wide, so they come last, after the source's columns.
    figures = sum(output.key not in OPTIONAL for output in outputs)
    start, first = LEFT + 1 + figures, heading.header_row + 2
    frame = Frame(LEFT + 1, LEFT + 1 + len(outputs) + len(names), first, first + len(run.rows) - 1)
    if live:
        source = formula_scores.linked(table, source)
    outputs, working = _live(book, run, outputs, {n: at for at, n in enumerate(names, start)}, frame, placed)
    shown = [Field(headers.ROW, table.row_numbers[run.rows], "0"), *(output.field for output in outputs[:figures])]
    worded = [output.field for output in outputs[figures:]]
    if request.top and isinstance(model := run.scores.model, Classifier):
        so_far = np.cumsum(run.scores.merit[run.scores.order[: len(run.rows)]])
        shown.append(Field(f"Expected {model.classes[model.positive]} so far", so_far, "#,##0.0"))
    source = scores.renamed(source, [field.header for field in (*shown, *worded)], " (source)")
    stale = next(
        (name for sheet in placed.sheets for name in sheet.names if name.endswith(formula_scores.stale_name(""))), None
    )
    if stale:
        [(text, style)] = heading.findings
        heading = replace(heading, findings=[(Formula(f'=IF({stale},"{_STALE_NOTICE}","{text}")', text, True), style)])
    placed.sheets.insert(0, scores.sheet_of(heading, [*shown, *source, *worded], working))


def _heading(run: Run, findings: Outcome, live: bool) -> Heading:
    model, name = run.scores.model, run.found.name
    title = f"Top {len(run.rows):,}: {name}" if run.request.top else f"{scores.ROLE}: {name}"
    if isinstance(model, Classifier):
        reading = f' Rank 1 is the likeliest to be "{model.classes[model.positive]}"; decile 1 is the best tenth.'
    else:
        reading = " Rank 1 has the highest estimate; decile 1 is the highest tenth."
    stamp = run.stamp + reading * bool(run.keys & {"rank", "decile"})
    said: list[tuple[Any, theme.Style]] = [(" ".join(findings.lines), theme.PLAIN)]
    said += [(without_flags(warning), theme.WARNING) for warning in findings.warnings]
    if live:
        said = [("These scores are live: change a value in the source table and they follow it at once.", theme.PLAIN)]
    return Heading(title, stamp, said)


def _repeated(run: Run, placed: Placed) -> list[str]:
    """The source columns that the sheet repeats. Ordinary formulas read their inputs from these."""
    table, request = run.table, run.request
    names = list(table.frame.columns)
    if request.repeat == "all" or (request.repeat == "auto" and (request.top or len(run.rows) <= MAX_REPEATED)):
        return names
    inputs = set(run.matches.values())
    kept = inputs if request.form == "formulas" else set()
    if request.repeat != "none":
        kept = kept | {n for n in names if n not in inputs and (unfit_reason(table.frame[n]) or "").startswith("Key")}
    if request.repeat == "auto" and len(kept) < len(names):
        placed.lines.append(f"Above {MAX_REPEATED:,} rows only key columns are repeated unless you ask (--repeat all).")
    return [name for name in names if name in kept]


def _live(
    book: Workbook, run: Run, outputs: list[Output], columns: dict[str, int], frame: Frame, placed: Placed
) -> tuple[list[Output], list[Field]]:
    """The outputs in the form asked for, and any working columns. `columns` says where each source column is."""
    request, table, found = run.request, run.table, run.found
    working: list[Field] = []
    stored = found.home[1] if found.home and not request.model_file else None
    if request.form == "formulas":
        prefix = free_prefix(book.defined_names())
        link = _link(book, stored.entry.defined_name) if stored else None
        tables = formula_scores.tables_sheet(found.name, run.stamp, prefix, link)
        cells = [None if column is None else columns[column] for column in run.matches.values()]
        shelf, spelt = Shelf(tables, TOP + bool(link), LEFT, prefix), _text_cells(run)
        program = program_of(run.scores.model)
        outputs, working = formula_scores.as_formulas(outputs, run.scores, program, cells, frame, shelf, spelt)
        placed.sheets.append(tables)
    elif request.form == "functions":
        assert stored
        beside = request.place == "beside"
        call = formula_scores.function_call(stored.entry.defined_name, table, run.matches, beside)
        unbroken = table.row_numbers[-1] - table.row_numbers[0] + 1 == len(table.row_numbers)
        in_table = beside and any(t.sheet == table.sheet and t.area.right == table.area.right for t in book.tables())
        spill = bool(getattr(book, "spills", False) and unbroken and not in_table)
        outputs = formula_scores.as_functions(outputs, run.scores, call, frame, spill)
        if not book.live:
            placed.warnings.append(
                "Worksheet functions need Excel for Windows with the xlmine add-in; anywhere else they show #NAME?. "
                "Ordinary formulas work everywhere."
            )
    templates = _templates([*(output.field for output in outputs), *working])
    _check_size(len(templates) * len(run.rows), sum(map(len, templates)) * len(run.rows))
    return outputs, working


def _text_cells(run: Run) -> list[TextCells]:
    """What the formulas must know to read each input's cells, as they stand on the sheet, as xlmine did."""
    table, rows, found = run.table, run.scores.encoded.rows, []
    for column, values in zip(rows.columns, rows.values, strict=True):
        decimal, odd = run.request.reading.decimal or ("," if column.notation == "," else "."), {}
        if name := run.matches[column.name]:
            odd = odd_spellings(column, table.cells[name], values.tolist(), decimal)
        if len(odd) > MAX_ODD_SPELLINGS:
            raise XlmineError(
                f'"{name}" holds more than {MAX_ODD_SPELLINGS:,} different texts, such as "{next(iter(odd))}", that '
                "formulas cannot be trusted to read. Convert them (Data > Text to Columns), or score as values."
            )
        found.append(TextCells(decimal, odd))
    return found


def _link(book: Workbook, defined_name: str) -> tuple[str, str] | None:
    """A stored model's name with its first cell, which changes whenever the model does."""
    place = pointed_at(book.defined_names().get(defined_name))
    if not (place and place[1]):
        return None
    return defined_name, str(book.cells(place[0], Area.cell(place[1].top, place[1].left)).rows[0][0])


def _templates(fields: Sequence[Field]) -> list[str]:
    return [each.values.template for each in fields if isinstance(each.values, FormulaColumn)]


def _check_size(formulas: int, characters: int) -> None:
    if formulas > MAX_FORMULAS or characters > MAX_FORMULA_CHARACTERS:
        raise XlmineError(
            f"These scores would take more formulas than a workbook handles well (the limit is {MAX_FORMULAS:,} "
            f"formulas, of {MAX_FORMULA_CHARACTERS:,} characters in all). Score fewer rows, or score as values."
        )
