"""Score: apply a stored model to a table, and write the answers on a new sheet or beside the data."""

from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from xlmine import progress
from xlmine.errors import XlmineError, find
from xlmine.export.formulas.printer import formula_obstacle
from xlmine.models.classifier import Classifier
from xlmine.models.model import Model
from xlmine.notices import Notice
from xlmine.reports.score import drift as drift_sheet
from xlmine.scoring.drift import MIN_ROWS, drifts
from xlmine.scoring.notes import impossible
from xlmine.scoring.scores import score_rows
from xlmine.tasks.export import Found, load_model
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.score import findings as score_findings
from xlmine.tasks.score.cutoff import with_cutoff
from xlmine.tasks.score.layout import Run, lay_out
from xlmine.tasks.score.matching import read_matched
from xlmine.tasks.score.request import AS_FORMULAS, FORMS, OPTIONAL, OUTPUTS, PLACES, REPEATS, ScoreRequest, top_count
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
    if refusals := obstacles(book, request, found.model):
        raise XlmineError(refusals[0])
    if request.form == "formulas" and (obstacle := formula_obstacle(found.model)):
        raise XlmineError(obstacle)
    model = with_cutoff(found, request.cutoff)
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


def obstacles(book: Workbook, request: ScoreRequest, model: Model) -> list[Notice]:
    """Why the request cannot be met with this model in this workbook. It is known before any row is read."""
    found = request.obstacles()
    if request.top and model.task == "cluster":
        found.append(Notice("no-order", "Clusters have no order, so there are no top rows. Score all rows."))
    if request.form == "functions" and not getattr(book, "has_functions", True):
        found.insert(0, Notice("no-functions", "Worksheet functions work only in Excel for Windows.", AS_FORMULAS))
    return found
