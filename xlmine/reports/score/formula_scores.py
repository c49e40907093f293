"""Score columns that recalculate: as ordinary formulas, or as calls of the add-in's worksheet functions.

A row's formulas use only cells of that row and defined names, so they survive sorting and can be filled down.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from xlmine.data.area import Area, column_letters, quote_sheet
from xlmine.data.encoding import label
from xlmine.data.table import Table
from xlmine.errors import XlmineError
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.evaluation import Evaluation
from xlmine.export.expressions.program import Program
from xlmine.export.formulas.printer import MAX_LENGTH, FormulaPrinter, TextCells
from xlmine.models.classifier import Classifier
from xlmine.reports.score.formula_tables import Shelf, stored
from xlmine.reports.score.scores import Output, has_header
from xlmine.scoring.scores import Scores
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Formula, FormulaColumn, Sheet

TABLES_ROLE = "Formula Tables"
STALE = "Stale"
MAX_RANKED = 10_000
"""A rank formula looks at every row, so with more rows than this the ranks are written as values."""
_ROW = "\0"


@dataclass(frozen=True)
class Frame:
    """Where the score columns go."""

    left: int
    working: int
    """The first column for working cells."""
    first: int
    last: int
    """The numbers of the first and last rows, as Excel shows them."""


def cell(column: int) -> str:
    return f"${column_letters(column)}{_ROW}"


def linked(table: Table, fields: Sequence[Field]) -> list[Field]:
    """Source columns that follow their cells, by the row number in the sheet's first column."""
    result = []
    for field in fields:
        letters = column_letters(_column_of(table, field.header))
        found = f"INDEX({quote_sheet(table.sheet)}!${letters}:${letters},{cell(LEFT)})"
        values = ["" if value is None else value for value in field.values]
        dated = table.frame[field.header].dtype.kind == "M"
        column = FormulaColumn(f'=IFERROR(IF({found}="","",{found}),"")', values, external=True)
        result.append(replace(field, values=column, format=theme.DATE if dated else None))
    return result


def tables_sheet(name: str, stamp: str, prefix: str, link: tuple[str, str] | None) -> Sheet:
    """The sheet for the lookup tables. `link` is the stored model's defined name and its content hash."""
    sentence = f"{stamp} The score formulas look these up, so keep this sheet for as long as you keep them."
    sheet = layout.new_sheet(TABLES_ROLE, f"{TABLES_ROLE}: {name}", sentence, LEFT + 4)
    sheet.widths |= dict.fromkeys(range(LEFT + 1, LEFT + 5), 18) | {LEFT: 28}
    if link:
        # Without the stored model the formulas still work, and there is nothing for them to lag behind.
        changed = Formula(f"=IFERROR(INDEX({link[0]},1,1)<>{_text(link[1])},FALSE)", False, external=True)
        sheet.put(TOP, LEFT, "Retrained since", theme.BAND)
        sheet.put(TOP, LEFT + 1, changed, theme.BAND.but(align="right"))
        sheet.names[stale_name(prefix)] = Area.cell(TOP, LEFT + 1)
    return sheet


def stale_name(prefix: str) -> str:
    return f"{prefix}_stale"


def as_formulas(
    outputs: Sequence[Output],
    scores: Scores,
    program: Program,
    cells: Sequence[int | None],
    frame: Frame,
    shelf: Shelf,
    spelt: Sequence[TextCells],
) -> tuple[list[Output], list[Field]]:
    """The outputs as formulas, and their working columns. `cells` has the column of each input."""
    model = scores.model
    merit = program.probabilities[model.positive] if isinstance(model, Classifier) else program.prediction
    merit = merit if isinstance(merit, ex.Step) else ex.Step("Ranked by", merit)
    answers = {("prediction", 0): program.prediction, ("confidence", 0): program.confidence}
    answers |= {("distance", 0): program.confidence}
    answers |= {("probabilities", k): p for k, p in enumerate(program.probabilities)}
    live = {output: found for output in outputs if (found := answers.get((output.key, output.position)))}
    ranked = len(scores) <= MAX_RANKED and any(output.key in ("rank", "decile") for output in outputs)
    steps = [step for layer in ex.layers([*live.values(), *[merit] * ranked]) for step in layer]
    columns = {step: column for column, step in enumerate(steps, frame.working)}
    inputs = [None if column is None else cell(column) for column in cells]
    printer = FormulaPrinter(inputs.__getitem__, lambda step: cell(columns[step]), shelf, spelt)
    texts = {output: printer(expression) for output, expression in live.items()}
    texts |= _ranking(outputs, columns[merit], frame) if ranked else {}
    if (stale := stale_name(shelf.prefix or "")) in shelf.sheet.names:
        texts = {output: f'IF({stale},"{STALE}",{text})' for output, text in texts.items()}
    value = Evaluation(scores.encoded.rows)
    look = theme.BODY.but(color=theme.MUTED)
    working = [
        Field(f"Working: {s.label}", FormulaColumn(f"={printer(s.value)}", stored(value(s)), True), style=look)
        for s in steps
    ]
    return _with_formulas(outputs, texts), working


def as_functions(
    outputs: Sequence[Output], scores: Scores, call: "FunctionCall", frame: Frame, spill: bool
) -> list[Output]:
    """The outputs as worksheet functions. With `spill`, one call in the first row serves each column."""
    model = scores.model
    names = {"prediction": "PREDICT", "confidence": "CONFIDENCE", "probabilities": "PROBABILITY", "reason": "REASON"}
    texts = {}
    for output in (output for output in outputs if output.key in names):
        classes = model.classes if isinstance(model, Classifier) and output.key == "probabilities" else None
        arguments = [call.model, call.all_rows if spill else call.row, call.headers]
        arguments[2:2] = [_text(classes[output.position])] if classes else []
        texts[output] = f"XLMINE_{names[output.key]}({','.join(arguments)})"
    if any(len(text) > MAX_LENGTH for text in texts.values()):
        raise XlmineError("The table has too many columns to name in a formula. Give them the model's input names.")
    spilt = dict(texts) if spill else {}
    merit = ("probabilities", model.positive) if isinstance(model, Classifier) else ("prediction", 0)
    for column, output in enumerate(outputs, frame.left):
        if (output.key, output.position) == merit and len(scores) <= MAX_RANKED:
            texts |= _ranking(outputs, column, frame)
    return [
        new.but(values=[Formula(f"={spilt[old]}", old.field.values[0], True), *[None] * (len(scores) - 1)])
        if old in spilt
        else new
        for old, new in zip(outputs, _with_formulas(outputs, texts), strict=True)
    ]


@dataclass(frozen=True)
class FunctionCall:
    """The arguments of a worksheet function."""

    model: str
    row: str
    all_rows: str
    headers: str


def function_call(model: str, table: Table, matches: Mapping[str, str | None], beside: bool) -> FunctionCall:
    """The headers are the table's own if they are the inputs' names, and else a list of those names."""
    columns = {name: _column_of(table, column) for name, column in matches.items() if column}
    if len(set(columns.values())) < len(columns):
        raise XlmineError("A worksheet function cannot feed two inputs from one column. Score as values or formulas.")
    left, right = min(columns.values()), max(columns.values())
    sheet = "" if beside else quote_sheet(table.sheet) + "!"
    if has_header(table) and all(name == column for name, column in matches.items()):
        headers = sheet + Area(table.area.top, left, table.area.top, right).a1(absolute=True)
    else:
        at = {column: name for name, column in columns.items()}
        listed = [at.get(column, "") for column in range(left, right + 1)] + [n for n in matches if n not in columns]
        headers = "{" + ",".join(_text(name[:255]) for name in listed) + "}"
    span = f"{sheet}${column_letters(left)}:${column_letters(right)}"
    row = f"{cell(left)}:{cell(right)}" if beside else f"INDEX({span},{cell(LEFT)},0)"
    body = Area(int(table.row_numbers[0]) - 1, left, int(table.row_numbers[-1]) - 1, right)
    return FunctionCall(model, row, sheet + body.a1(absolute=True), headers)


def _ranking(outputs: Sequence[Output], merit: int, frame: Frame) -> dict[Output, str]:
    """Equals are ranked in the order of their rows."""
    letters = column_letters(merit)
    every, so_far = f"${letters}${frame.first}:${letters}${frame.last}", f"${letters}${frame.first}:{cell(merit)}"
    rank = f"RANK({cell(merit)},{every})+COUNTIF({so_far},{cell(merit)})-1"
    shown = [cell(column) for column, output in enumerate(outputs, frame.left) if output.key == "rank"]
    texts = {"rank": rank, "decile": f"1+INT(({shown[0] if shown else rank}-1)*10/COUNT({every}))"}
    return {output: texts[output.key] for output in outputs if output.key in texts}


def _with_formulas(outputs: Sequence[Output], texts: Mapping[Output, str]) -> list[Output]:
    """A column that stays as values says so, since it will not follow the others."""
    return [
        output.but(values=FormulaColumn(f"={texts[output]}", output.field.values, external=True))
        if output in texts
        else output.but(header=f"{output.field.header} (when scored)")
        for output in outputs
    ]


def _column_of(table: Table, name: str) -> int:
    return table.column_numbers[list(table.frame.columns).index(name)]


def _text(value: str) -> str:
    """As a text in a formula, in which no one literal may pass 255 characters."""
    text = label(value).replace(_ROW, "")
    pieces = [text[start : start + 255] for start in range(0, len(text), 255)] or [""]
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
