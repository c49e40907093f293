"""Evaluate: measure a stored model on any table that holds the true classes or amounts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xlmine.data.rows import Examples
from xlmine.data.table import Reading, Table
from xlmine.errors import XlmineError, listing
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.reports.classify import accuracy
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.estimate import accuracy as amount_accuracy
from xlmine.reports.estimate.findings import cautions, how_good
from xlmine.sheets.sheet import Sheet
from xlmine.tasks.classify import ClassifyRequest
from xlmine.tasks.estimate import EstimateRequest, error_facts
from xlmine.tasks.export import Found, find_model
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.score.matching import read_matched
from xlmine.tasks.training import restore
from xlmine.training.duplicates import overlap_warnings
from xlmine.training.estimation import assess_amounts
from xlmine.training.validation import Validation, assess
from xlmine.workbook.interface import Readable, Source, Workbook
from xlmine.workbook.store.models import Store

ROLE = "Evaluation"


@dataclass(frozen=True, kw_only=True)
class EvaluateRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    model: str | None = None
    """None: the newest."""
    model_file: str | None = None
    """The workbook or JSON file that holds the model, if it is not in this workbook."""
    target: str | None = None
    """The column of true answers, where it is not named as in training."""
    matching: Mapping[str, str | None] = field(default_factory=dict)
    """Input -> the column that feeds it, or None to take it as blank. Other inputs are matched by name."""


def evaluate(book: Workbook, request: EvaluateRequest) -> Outcome:
    found = find_model(book, request.model_file, request.model)
    model = measurable(found)
    table, examples, warnings = _labelled(book, request, model)
    warnings += _overlap(found, model, examples)
    described = f"{len(examples):,} row{'s' * (len(examples) > 1)} of {table.address}"
    if isinstance(model, Classifier):
        sheet, measured = _of_classes(found.name, model, examples, described, warnings)
    else:
        sheet, measured = _of_amounts(found.name, model, examples, described, warnings)
    changes = Store(book).add([sheet])
    book.apply(changes)
    facts = {"model": found.name, "source": table.address, "rows": len(examples), **measured.facts}
    return Outcome([*found.notes, *measured.lines], measured.warnings, facts, changes.results)


def measurable(found: Found) -> Classifier | Estimator:
    if not isinstance(found.model, Classifier | Estimator):
        raise XlmineError(
            f'"{found.name}" finds clusters, so there are no true answers to measure it against. Choose a model made '
            "by Classify or Estimate (--model), or use Score to assign rows to the clusters."
        )
    return found.model


def _of_amounts(
    name: str, model: Estimator, examples: Examples, described: str, warnings: list[str]
) -> tuple[Sheet, Outcome]:
    validation = assess_amounts(model, examples, described)
    measures = validation.measures
    amounts = Amounts.of(model.target, np.append(examples.y, model.mean))
    warnings = [*warnings, *cautions(measures, amounts)]
    sheet = amount_accuracy.sheet_of(ROLE, f"{ROLE}: {name}", validation, amounts, warnings)
    return sheet, Outcome(how_good(measures, amounts, f'On {described}, "{name}"'), warnings, error_facts(measures))


def _of_classes(
    name: str, model: Classifier, examples: Examples, described: str, warnings: list[str]
) -> tuple[Sheet, Outcome]:
    validation = assess(model, examples, int(examples.class_counts().argmax()), described, warnings)
    sheet = accuracy.sheet_of(ROLE, f"{ROLE}: {name}", validation, validation.warnings)
    measures = validation.measures
    facts = {
        "classes": dict(zip(model.classes, examples.class_counts().tolist(), strict=True)),
        "accuracy": measures.accuracy,
        "baseline": measures.baseline,
        "auc": measures.auc,
        "kappa": measures.kappa,
        "log_loss": measures.log_loss,
        "confusion": measures.confusion.tolist(),
    }
    return sheet, Outcome(_sentences(name, validation), validation.warnings, facts)


def _labelled(
    book: Readable, request: EvaluateRequest, model: Classifier | Estimator
) -> tuple[Table, Examples, list[str]]:
    target = model.target
    matching = {**request.matching, **({target.name: request.target} if request.target else {})}
    table, _, encoded = read_matched(book, request.source, request.reading, [*model.inputs, target], matching)
    y, new = encoded.rows.values[-1], int(encoded.unseen[-1].sum())
    examples = Examples(encoded.rows.select(range(len(model.inputs))), target, y).take(~encoded.rows.blank(-1))
    if not len(examples):
        known = f"that the model knows: {listing(target.levels)}" if target.levels else "that is a number"
        raise XlmineError(
            f'No row of {table.address} has a "{target.name}" {known}. Choose a table whose true '
            f"{'classes' if target.levels else 'amounts'} are filled in, or use Score to predict them."
        )
    unknown = "a class that the model does not know" if target.levels else "not a number"
    reasons = {"blank": len(y) - len(examples) - new, unknown: new}
    left_out = [
        f'{count:,} of the {len(y):,} rows are left out, because their "{target.name}" is {reason}.'
        for reason, count in reasons.items()
        if count
    ]
    return table, examples, [*table.warnings, *left_out]


def _overlap(found: Found, model: Classifier | Estimator, examples: Examples) -> list[str]:
    """Whether the model learned from these rows, if its training table is still there to tell."""
    if not found.home:
        return []
    book, stored = found.home
    try:
        made: Any = restore(
            ClassifyRequest if isinstance(model, Classifier) else EstimateRequest, stored.recipe.get("request")
        )
        training = _labelled(book, EvaluateRequest(source=made.source, reading=made.reading), model)[1]
    except XlmineError:
        return []
    if len(training) != model.trained_on:
        changed = "The training table has changed since the model learned from it. Judging by it as it is now: "
        return [changed + warning for warning in overlap_warnings(training, examples)]
    return overlap_warnings(training, examples)


def _sentences(name: str, validation: Validation) -> list[str]:
    measures, classes = validation.measures, validation.model.classes
    label = classes[validation.positive]
    lines = [
        f'"{name}" is right for {measures.accuracy:.1%} of {validation.description}, against {measures.baseline:.1%} '
        f'from always guessing "{classes[validation.guessed[0]]}".'
    ]
    if measures.auc is not None:
        lines.append(
            f'The top 20% of rows hold {measures.gain(0.2):.0%} of the "{label}" rows (AUC {measures.auc:.2f}).'
        )
    if measures.miscalibrated:
        lines.append(
            f'Its probabilities expect about {measures.expected:,.0f} "{label}"; there are {measures.actual:,}.'
        )
    return lines
