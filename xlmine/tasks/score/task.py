"""Score: apply a stored model to a table, and write the answers on a new sheet or beside the data."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from xlmine import progress
from xlmine.errors import XlmineError, find
from xlmine.export.formulas.printer import formula_obstacle
from xlmine.models.classifier import Classifier
from xlmine.models.model import Model
from xlmine.reports.score import drift as drift_sheet
from xlmine.scoring.drift import MIN_ROWS, drifts
from xlmine.scoring.notes import impossible
from xlmine.scoring.scores import score_rows
from xlmine.tasks.export import Found, load_model
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.score import findings as score_findings
from xlmine.tasks.score.layout import Run, lay_out
from xlmine.tasks.score.matching import read_matched
from xlmine.tasks.score.request import FORMS, OPTIONAL, OUTPUTS, PLACES, PROFIT, REPEATS, ScoreRequest, top_count
from xlmine.tasks.training import grown, restore
from xlmine.workbook.interface import Changes, Workbook
from xlmine.workbook.store.models import Store

REMEMBERED = "scoring"
"""The key of the last request in a model's recipe."""


def score(book: Workbook, request: ScoreRequest) -> Outcome:
    request = _spelt(request)
    store = Store(book)
    found = load_model(Path(request.model_file), request.model) if request.model_file else Found.of(book, request.model)
    keys = _keys(request, found.model)
    _check(book, request, found.model)
    model = _with_cutoff(found, request.cutoff)
    table, matches, encoded = read_matched(book, request.source, request.reading, model.inputs, request.matching)
    progress.report("Scoring")
    scores = score_rows(model, encoded, request.complete_only)
    if not len(scores):
        raise XlmineError(
            f"Every row of {table.address} has a blank or new input, so none is complete enough to score."
        )
    doubtful = np.any(encoded.unseen) or impossible(model, encoded).any() or not scores.scored.all()
    if request.outputs is None and request.form == "values" and doubtful:
        keys.add("notes")
    rows = np.arange(len(table.frame))
    if request.top:
        rows = np.flatnonzero(scores.scored)[scores.order[: top_count(request.top, len(scores))]]
    scored = f"{score_findings.rows_text(len(scores))} of {table.address}"
    stamp = f"{scored}, scored on {datetime.now():%Y-%m-%d at %H:%M}."
    run = Run(request, found, table, matches, scores, rows, keys, stamp)
    findings = score_findings.findings(run)
    placed = lay_out(book, run, findings)
    measured = drifts(model, encoded) if len(encoded.rows) >= MIN_ROWS or request.drift else []
    sheets = [*placed.sheets]
    if measured and request.drift is not False:
        sheets.append(drift_sheet.build(found.name, stamp, measured))
    beside = Changes(names=placed.names, cells=placed.cells, activate=table.sheet if placed.cells else None)
    changes = beside + store.add(sheets)
    written = [new.name for new in changes.add]
    if not request.model_file:
        settled = replace(request, source=replace(request.source, sheet=table.sheet))
        changes += store.remember(found.name, REMEMBERED, asdict(settled))
    book.apply(changes)
    return Outcome(
        [
            *found.notes,
            f'Scored {scored} with "{found.name}".',
            *findings.lines,
            *placed.lines,
        ],
        [*table.warnings, *findings.warnings, *score_findings.doubts(run, measured), *placed.warnings],
        {
            "model": found.name,
            "source": table.address,
            "rows": len(scores),
            **findings.facts,
            "drift": {d.name: d.index for d in measured},
        },
        [table.sheet] * bool(placed.cells) + written,
    )


def score_again(book: Workbook, name: str | None) -> Outcome:
    """Score as the model last did, on that source as it now stands. The earlier scores stay."""
    stored = Store(book).load(name)
    if REMEMBERED not in stored.recipe:
        raise XlmineError(
            f'"{stored.entry.name}" has not scored anything yet, so there is nothing to repeat. Use Score first.'
        )
    request = restore(ScoreRequest, stored.recipe[REMEMBERED])
    # A workbook never gets to name another file.
    return score(book, replace(request, model=stored.entry.name, model_file=None, source=grown(book, request.source)))


def _spelt(request: ScoreRequest) -> ScoreRequest:
    """The request with its choices checked."""
    if request.top is not None:
        top_count(request.top, 1)
    return replace(
        request,
        form=find("way to write scores", request.form, FORMS),
        place=find("place for scores", request.place, PLACES),
        repeat=find("choice of columns to repeat", request.repeat, REPEATS),
    )


def _keys(request: ScoreRequest, model: Model) -> set[str]:
    offered = OUTPUTS[model.task]
    usual = [key for key in offered if key not in OPTIONAL]
    wanted = [*(usual if request.outputs is None else request.outputs), *request.extras]
    keys = {find("output", key, offered, "for this model") for key in wanted}
    if not keys:
        raise XlmineError("No output is chosen. Choose at least one, such as the prediction.")
    if request.form == "functions" and keys & {"rank", "decile"}:
        keys.add("probabilities" if isinstance(model, Classifier) else "prediction")
    return keys


def _check(book: Workbook, request: ScoreRequest, model: Model) -> None:
    """Refuse choices that do not go together, before anything is read."""
    live, functions = request.form != "values", request.form == "functions"
    refusals: Sequence[tuple[object, str]] = [
        (request.top and model.task == "cluster", "Clusters have no order, so there are no top rows. Score all rows."),
        (request.top and request.place == "beside", "The top rows are a list of their own. Write them to a new sheet."),
        (request.top and live, "The top rows are a fixed list. Write them as values, or score all rows."),
        (request.complete_only and live, f"Only values can leave rows unscored, not {request.form}. Score as values."),
        (
            functions and not getattr(book, "has_functions", True),
            "Worksheet functions work only in Excel for Windows. Score as values or as ordinary formulas.",
        ),
        (
            functions and request.model_file,
            "Worksheet functions need the model in this workbook. Import it first, or score as values or formulas.",
        ),
        (
            functions and request.cutoff is not None,
            "Worksheet functions follow the model's own rule. Train it with the cutoff option, or score as formulas.",
        ),
    ]
    if message := next((message for refused, message in refusals if refused), None):
        raise XlmineError(message)
    if request.form == "formulas" and (obstacle := formula_obstacle(model)):
        raise XlmineError(obstacle)


def _with_cutoff(found: Found, cutoff: float | str | None) -> Model:
    model = found.model
    if cutoff is None:
        return model
    if not isinstance(model, Classifier):
        raise XlmineError(f'A cut-off applies to a probability, and "{found.name}" gives none. Leave it out.')
    text = str(cutoff).strip().lower().replace(",", ".")
    if text == PROFIT:
        from xlmine.tasks.evaluate import profit_cutoff

        if not found.home:
            raise XlmineError("A JSON file has no Profit sheet. Give the cut-off as a number, such as 0.3.")
        return replace(model, cutoff=profit_cutoff(*found.home))
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise XlmineError(f'The cut-off must be a probability from 0 to 1, such as 0.3, or {PROFIT}, not "{cutoff}".')
    return replace(model, cutoff=value)
