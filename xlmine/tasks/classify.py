"""Classify: read a table, measure and train a model, and write its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlmine import catalog, progress, saved
from xlmine.data.rows import Examples
from xlmine.data.selection import Selection, select
from xlmine.data.table import Reading, Table
from xlmine.insight.check import check_data
from xlmine.reports.classify import sheet_list as classifier_sheets
from xlmine.reports.classify.findings import calibration_warning, findings
from xlmine.reports.common.trained import Trained
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.training import again, announce, model_name, recipe, remarks, separate_test
from xlmine.training.trainer import Trainer, class_of_interest
from xlmine.training.validation import Plan, Validation, validate
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store, Stored


@dataclass(frozen=True, kw_only=True)
class ClassifyRequest:
    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithm: str = "cart"
    options: Mapping[str, Any] = field(default_factory=dict)
    textbook: bool = False
    """Options that are not given take their Textbook values, and by default no rows are held out."""
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    positive: str | None = None
    plan: Plan | None = None
    test: Source | None = None
    """The labelled table to test on, when the plan's method is "test"."""
    sheets: Sequence[str] | None = None
    """Roles from `classifier_sheets.SHEETS`; None for all."""
    name: str | None = None
    """A model of this name is replaced. None: `default_name`."""


@dataclass(frozen=True, eq=False)
class Material:
    """The rows that a request names."""

    table: Table
    selection: Selection
    positive: int
    test: Examples | None
    warnings: list[str]


def classify(book: Workbook, request: ClassifyRequest) -> Outcome:
    learner = catalog.learner(request.algorithm)
    options = learner.options.of(request.options, learner.name, request.textbook)
    classifier_sheets.chosen_roles(learner.name, request.sheets)
    plan = request.plan or Plan("test" if request.test else "none" if request.textbook else "auto")
    store, material = Store(book), gather(book, request)
    trainer = Trainer(learner, options, material.positive, material.selection.class_values)
    validation = validate(trainer, material.selection.examples, plan, material.test)
    trained = train(request.name, material, trainer, validation)
    trained = replace(trained, edited=store.edited_inputs(trained.name))
    sheets = classifier_sheets.build(trained, request.sheets)
    settled = replace(request, plan=plan, textbook=False)
    changes = store.save(trained.name, trained.model, sheets, recipe(settled, material.table, options))
    book.apply(changes)
    return outcome(trained, changes.results)


def retrain(book: Workbook, stored: Stored) -> Outcome:
    """Train a stored model again as it was made, on its source as that now stands."""
    return classify(book, again(book, ClassifyRequest, stored))


def gather(book: Workbook, request: ClassifyRequest) -> Material:
    """Read the examples, and any to test on, and check them."""
    table = read(book, request.source, request.reading, wanted=[request.target])
    selection = select(table.frame, request.target, request.inputs, request.ignore)
    examples = selection.examples
    positive = class_of_interest(examples, request.positive)
    progress.report("Checking the data")
    warnings = [*table.warnings, *selection.warnings, *(f.message for f in check_data(examples, selection.excluded))]
    test = None
    if request.test:
        test, _, doubts = separate_test(book, request.test, request.reading, examples)
        warnings += doubts
    return Material(table, selection, positive, test, warnings)


def train(name: str | None, material: Material, trainer: Trainer, validation: Validation | None) -> Trained:
    """The model to keep, fitted on every labelled row."""
    examples = material.selection.examples
    with progress.stage("Training on all rows"):
        model = trainer.fit(examples, keep=True)
    name = model_name(name, examples.target.name, model.algorithm)
    trained = Trained(name, model, trainer, examples, validation, material.table.address, material.selection.excluded)
    tested = validation.warnings if validation else []
    return replace(trained, warnings=[*material.warnings, *tested, *calibration_warning(trained), *remarks(model)])


def outcome(trained: Trained, sheets: list[str]) -> Outcome:
    model, validation = trained.model, trained.validation
    facts: saved.Json = {
        "target": model.target.name,
        "positive": trained.positive_label,
        "classes": dict(zip(model.classes, trained.examples.class_counts().tolist(), strict=True)),
        "validation": validation and validation.method,
        "accuracy": validation and validation.measures.accuracy,
        "baseline": validation and validation.measures.baseline,
        "auc": validation and validation.measures.auc,
        "leaves": getattr(model, "n_leaves", None),
    }
    return announce(trained, trained.trainer.learner, findings(trained), facts, sheets)
