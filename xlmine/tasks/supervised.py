"""What Classify, Estimate and Compare share: read a table, test and train a model of its target, and store it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xlmine import catalog, learning, saved
from xlmine.data.rows import Examples
from xlmine.data.table import Reading, Table
from xlmine.errors import XlmineError, counted
from xlmine.learning import TrainingData
from xlmine.notices import Notice, Remedy
from xlmine.reports.common.findings import model_verdict
from xlmine.reports.common.sheet_set import SheetSet
from xlmine.reports.common.trained import Learned
from xlmine.reports.models.entry import Promise
from xlmine.tasks.training import TrainingOutcome, announce, free_name, recipe, remarks
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, Validation, validate
from xlmine.workbook.interface import Changes, Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store
from xlmine.workbook.store.provenance import HeldOut, Provenance


@dataclass(frozen=True, kw_only=True)
class TargetRequest:
    """What to learn, from which rows, and how to test it."""

    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    plan: Plan | None = None
    test: Source | None = None
    """The labelled table to test on, when the plan's method is "test"."""
    group: str | None = None
    """The column whose rows stay on one side of every test, or "none". None: the table decides."""
    time: str | None = None
    """The column by which tests are on the latest rows, or "none". None: the table decides."""
    sheets: Sequence[str] | None = None
    """Roles from `reports.sheet_table`, or "all". None: the usual ones."""
    name: str | None = None
    """A model of this name is replaced. None: `training.free_name`."""

    def obstacles(self) -> list[Notice]:
        if self.plan and self.plan.method == "test" and not self.test:
            return [Notice("no-test-table", "No table is named to test on.", Remedy("choose its sheet", "test"))]
        return []


@dataclass(frozen=True)
class TargetKind:
    """What differs between predicting a class and an amount."""

    task: str
    sheets: SheetSet
    trained: type[Learned[Any, Any, Any]]
    cautions: Callable[[Any], list[Notice]]
    """From the trained model: what its test says against relying on it."""
    findings: Callable[[Any], list[str]]
    facts: Callable[[Any], saved.Json]
    figures: Callable[[Any], saved.Json]
    """From a test's measures, or from None: its figures, as `--json` gives them."""


@dataclass(frozen=True, eq=False)
class Tables:
    """A request's tables, read and checked."""

    table: Table
    data: TrainingData
    test_table: Table | None
    test: Examples | None
    row_numbers: np.ndarray
    """On its sheet, of each test row or else of each example."""
    warnings: list[Notice]


def run(
    book: Workbook, request: Any, kind: TargetKind, positive: str | None = None, textbook: bool = False
) -> TrainingOutcome:
    """Classify or Estimate. `request` is a `TargetRequest` with an `algorithm`."""
    learner = catalog.learner(request.algorithm, kind.task)
    options = learner.options.of(request.options, learner.name, textbook)
    plan = request.plan or Plan("test" if request.test else "none" if textbook else "auto")
    request, store = (
        replace(request, plan=plan, sheets=kind.sheets.chosen(learner, request.sheets, textbook)),
        Store(book),
    )
    tables = checked(book, request, read_training_table(book, request), kind, positive)
    trainer = tables.data.trainer(learner, options)
    validation = validate(trainer, tables.data.for_test(plan), plan, tables.test)
    changes, outcome = keep(store, request, kind, tables, trainer, validation)
    book.apply(changes)
    return outcome


def read_training_table(book: Workbook, request: TargetRequest) -> Table:
    """Of a file that is larger than a sheet, a random sample."""
    return read(book, request.source, request.reading, wanted=[request.target], sample=True)


def checked(book: Workbook, request: TargetRequest, table: Table, kind: TargetKind, positive: str | None) -> Tables:
    """The examples of the request's `table`, and any to test on."""
    refuse(request.obstacles())
    data = learning.training_data(
        table.frame,
        request.target,
        request.inputs,
        request.ignore,
        numeric_target=kind.task == "estimate",
        positive=positive,
        group=request.group,
        time=request.time,
    )
    warnings = [*table.warnings, *data.warnings]
    if not request.test or (request.plan and request.plan.method != "test"):
        warnings += data.selection.luck_notes
        return Tables(table, data, None, None, table.row_numbers[data.selection.labelled], warnings)
    target, raw = data.examples.target, data.selection.raw_columns
    test_table = read(book, request.test, request.reading, wanted=[column.name for column in raw], like=raw)
    rows = data.selection.read_test(test_table.frame)
    known = ~rows.blank(-1) if target.is_numeric else np.isin(rows.values[-1], range(len(target.levels)))
    test = Examples(rows.select(range(len(rows.columns) - 1)), target, rows.values[-1]).take(known)
    warnings += test_table.warnings
    if skipped := len(rows) - len(test):
        otherwise = "not a number" if target.is_numeric else "a new class"
        sentence = f'The test leaves out {counted(skipped)} whose "{target.name}" is blank or {otherwise}.'
        warnings.append(Notice("unlabelled-test-rows", sentence))
    return Tables(table, data, test_table, test, test_table.row_numbers[known], warnings)


def refuse(obstacles: Sequence[Notice]) -> None:
    if obstacles:
        raise XlmineError(obstacles[0])


def keep(
    store: Store, request: Any, kind: TargetKind, tables: Tables, trainer: Trainer, validation: Validation[Any] | None
) -> tuple[Changes, TrainingOutcome]:
    """Train on every example, and store the model with its sheets. `request` has its plan and sheets set."""
    data, table = tables.data, tables.table
    fitted = learning.finish(trainer, data, validation)
    model = fitted.model
    name = free_name(store, request.name, model.target.name, model.algorithm, table, request.reading)
    trained = kind.trained(
        name,
        model,
        trainer,
        data.examples,
        validation,
        table.address,
        data.excluded,
        [*tables.warnings, *(validation.warnings if validation else [])],
        edited=store.edited_inputs(name),
        notes=data.selection.derived.notes,
        test_reason=data.test_reason if validation and not tables.test else "",
        without_leaks=learning.without_leaks(trainer, data, request.plan, tables.test),
        coverage=fitted.coverage,
        row_numbers=tables.row_numbers,
        found_drivers=fitted.drivers,
    )
    trained = replace(trained, warnings=[*trained.warnings, *kind.cautions(trained), *remarks(model)])
    sheets, provenance = kind.sheets.build(trained, request.sheets), _provenance(kind, tables, validation)
    stored = data.selection.derived.carried_by(model)
    changes = store.save(name, stored, sheets, recipe(request, table, trainer.options), provenance=provenance)
    lines = [*kind.findings(trained), *filter(None, [trained.test_reason]), *trained.notes]
    outcome = announce(trained, trainer.learner, lines, _facts(kind, trained, data), changes.results)
    return changes, TrainingOutcome(**vars(outcome), model=stored, provenance=provenance)


def _facts(kind: TargetKind, trained: Learned[Any, Any, Any], data: TrainingData) -> saved.Json:
    validation, without = trained.validation, trained.without_leaks
    facts = {
        "target": trained.model.target.name,
        **kind.facts(trained),
        "validation": validation and validation.method,
        "tested_on": validation and validation.description,
        "group": data.structure.group,
        "time": data.structure.time,
        **kind.figures(validation and validation.measures),
        "leaves": getattr(trained.model, "n_leaves", None),
        "verdict": model_verdict(trained).grade.value,
        "drivers": trained.drivers.names,
    }
    if without:
        figures = kind.figures(without.validation and without.validation.measures)
        facts["without_leaks"] = {"columns": list(without.columns), **figures}
    return facts


def _provenance(kind: TargetKind, tables: Tables, validation: Any) -> Provenance:
    if validation is None:
        return Provenance(tables.table)
    figures = kind.figures(validation.measures)
    promised = (figures.get(key) for key in ("accuracy", "baseline", "auc", "r_squared", "mae"))
    held_out = None
    if not tables.test:
        positions, first = np.unique(validation.division.positions, return_index=True)
        answers = validation.answers if tables.data.examples.classes else validation.estimates
        held_out = HeldOut(np.flatnonzero(tables.data.selection.labelled)[positions], answers[first])
    return Provenance(tables.table, tables.test_table, Promise(len(validation.y), *promised), held_out)
