"""Estimate: read a table, measure and train a model of an amount, and write its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlmine import catalog, progress, saved
from xlmine.data.selection import select
from xlmine.data.table import Reading
from xlmine.insight.check import check_data
from xlmine.reports.estimate.estimated import SHEETS, Estimated
from xlmine.reports.estimate.findings import cautions, findings
from xlmine.stats.residuals import AmountMeasures
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.training import again, announce, model_name, recipe, remarks, separate_test
from xlmine.training.estimation import AmountTrainer, require_estimable, validate_amounts
from xlmine.training.validation import Plan
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store, Stored


@dataclass(frozen=True, kw_only=True)
class EstimateRequest:
    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithm: str = "linear"
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    plan: Plan | None = None
    test: Source | None = None
    """The table to test on, when the plan's method is "test"."""
    sheets: Sequence[str] | None = None
    """Roles from `SHEETS`; None for all."""
    name: str | None = None
    """A model of this name is replaced. None: `default_name`."""


def estimate(book: Workbook, request: EstimateRequest) -> Outcome:
    learner = catalog.learner(request.algorithm, "estimate")
    trainer = AmountTrainer(learner, learner.options.of(request.options, learner.name))
    SHEETS.chosen_roles(learner.name, request.sheets)
    plan = request.plan or Plan("test" if request.test else "auto")
    store, table = Store(book), read(book, request.source, request.reading, wanted=[request.target])
    selection = select(table.frame, request.target, request.inputs, request.ignore, numeric_target=True)
    examples, row_numbers = selection.examples, table.row_numbers[selection.labelled]
    require_estimable(examples)
    progress.report("Checking the data")
    checked = check_data(examples, selection.excluded)
    warnings, test = [*table.warnings, *selection.warnings, *(finding.message for finding in checked)], None
    if request.test and plan.method == "test":
        test, row_numbers, doubts = separate_test(book, request.test, request.reading, examples)
        warnings += doubts

    validation = validate_amounts(trainer, examples, plan, test)
    with progress.stage("Training on all rows"):
        model = trainer.fit(examples, keep=True)
    name = model_name(request.name, examples.target.name, model.algorithm)
    trained = Estimated(name, model, trainer, examples, validation, table.address, selection.excluded)
    if validation:
        leak_named = any(finding.kind == "leak" for finding in checked)
        warnings += [*validation.division.warnings, *cautions(validation.measures, trained.amounts, leak_named)]
    warnings += remarks(model)
    trained = replace(trained, warnings=warnings, edited=store.edited_inputs(name), row_numbers=row_numbers)

    sheets = SHEETS.build(trained, request.sheets)
    changes = store.save(name, model, sheets, recipe(replace(request, plan=plan), table, trainer.options))
    book.apply(changes)
    facts = {
        "target": model.target.name,
        "mean": model.mean,
        "validation": validation and validation.division.method,
        **error_facts(validation.measures if validation else None),
        "leaves": getattr(model, "n_leaves", None),
    }
    return announce(trained, learner, findings(trained), facts, changes.results)


def retrain(book: Workbook, stored: Stored) -> Outcome:
    """Train a stored model again as it was made, on its source as that now stands."""
    return estimate(book, again(book, EstimateRequest, stored))


def error_facts(measures: AmountMeasures | None) -> saved.Json:
    return {
        "rmse": measures and measures.model.rmse,
        "mae": measures and measures.model.mae,
        "r_squared": measures and measures.model.r_squared,
        "relative_absolute_error": measures and measures.relative_absolute_error,
        "root_relative_squared_error": measures and measures.root_relative_squared_error,
        "baseline_rmse": measures and measures.guess.rmse,
        "baseline_mae": measures and measures.guess.mae,
    }
