"""The one way from a DataFrame to a model: select, check, test, fit and explain.

The tasks call `training_data`, `validation.validate` and `finish`, and draw sheets from the result. `fit` is the same
for a program, which gets the model alone.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xlmine import catalog, progress
from xlmine.data.encoding import learn
from xlmine.data.frames import named, typed
from xlmine.data.labels import label
from xlmine.data.rows import Examples
from xlmine.data.selection import Names
from xlmine.data.usable_columns import reason
from xlmine.errors import XlmineError, find, fold
from xlmine.insight.check import Finding, check_data, find_leaks, require_estimable
from xlmine.insight.drivers import Drivers, find_drivers
from xlmine.insight.leaks import Leak
from xlmine.insight.structure import Structure, structured
from xlmine.models.contract import Learner
from xlmine.models.model import Model
from xlmine.notices import Notice, Remedy, Severity
from xlmine.options import Options
from xlmine.training.clustering import fit_clusters
from xlmine.training.inputs import SelectedData, choose, choose_inputs
from xlmine.training.ranges import Coverage, with_ranges
from xlmine.training.trainer import Trainer, class_of_interest
from xlmine.training.validation import Plan, Validation, divide, fuller_test, quick_test, settled, validate

NONE = "none"
"""As a group or a time, it turns that off."""
_QUICK_TEST_ROWS = 5_000
"""`fit` measures the drivers of a larger table on training rows, which the model can then hardly have memorised."""
_QUICK_EFFORT = 0.25


@dataclass(frozen=True, eq=False)
class TrainingData:
    """A table's examples, ready to test and train on, and what the data check made of them."""

    selection: SelectedData
    examples: Examples
    """The selection's, with their groups and times."""
    positive: int
    structure: Structure
    possible_leaks: Sequence[str]
    """The inputs that may give it away, or may be a true rule."""
    findings: Sequence[Finding]

    @property
    def excluded(self) -> Mapping[str, Notice]:
        """Column name -> why it is not an input."""
        return self.selection.excluded

    @property
    def left_out_leaks(self) -> list[str]:
        """The columns that are left out for certainly giving the answer away."""
        return [name for name, why in self.excluded.items() if why.code == "leak"]

    @property
    def warnings(self) -> list[Notice]:
        return [*self.selection.warnings, *(finding.message for finding in self.findings)]

    @property
    def test_reason(self) -> str:
        """Why the rows are not simply divided at random; empty if they are."""
        return self.structure.reason(self.examples.target.name)

    def for_test(self, plan: Plan) -> Examples:
        """The examples that this plan's models learn from, and are tested on unless a separate table is."""
        return self.examples if plan.method == "test" else self.examples.with_rows(self.selection.for_testing(0).rows)

    def planned_test(self, plan: Plan | None = None) -> str:
        """The rows that a plan will test, by default the automatic one: "the latest 900 rows (30%), ..."."""
        division = divide(settled(plan or Plan(), self.examples, self.positive), self.examples, 0)
        return division.description if division else ""

    def trainer(self, learner: Learner, options: Options) -> Trainer:
        return Trainer(learner, options, self.positive, self.selection.class_values)


class WithoutLeaks(NamedTuple):
    """The same test of the same algorithm, without the inputs that may be leaks."""

    columns: Sequence[str]
    validation: Any
    """None if no other input is left."""


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Any
    """A `Classifier` or an `Estimator` of all the examples, with its drivers and any ranges."""
    drivers: Drivers
    coverage: Coverage | None


def training_data(
    frame: pd.DataFrame,
    target: str,
    inputs: Names | None = None,
    ignore: Names = (),
    *,
    numeric_target: bool = False,
    positive: object = None,
    group: str | None = None,
    time: str | None = None,
) -> TrainingData:
    """Select and check. `group` and `time` name a column, or are "none"; by default the table decides."""
    frame = named(frame)
    selection = choose(frame, target, inputs, ignore, numeric_target)
    if numeric_target:
        require_estimable(selection.examples)
    progress.report("Checking the data")
    leaks, reasons = _leaks(frame, selection), {}
    identifiers = _given(frame, selection, group, "group") if group else selection.identifiers
    if inputs is None:
        reasons = {each.header: reason("leak", f"Leak: {each.how}") for each in leaks.values() if each.certain}
    if inputs is None and group:
        unwanted = identifiers.keys() - selection.excluded.keys()
        reasons |= dict.fromkeys(unwanted, reason("group", "Group: it says whose each row is"))
    if reasons:
        selection = _chosen_without(frame, selection, reasons)
        leaks = {name: each for name, each in leaks.items() if name in selection.examples.rows.names}
    dates = {name: values for name, values in selection.dates.items() if name not in reasons}
    if time:
        dates = _given(frame, selection, time, "time")
    examples, structure = structured(selection.examples, identifiers, dates, bool(group), bool(time))
    examples = replace(examples, real_mix=selection.real_mix)
    findings = check_data(examples, leaks, structure.copies)
    return TrainingData(
        selection,
        examples,
        class_of_interest(examples, positive) if examples.classes else 0,
        structure,
        list(leaks),
        # The user can do nothing about a date's part or gap that repeats another.
        [each for each in findings if each.kind != "twin" or each.column in frame],
    )


def finish(trainer: Trainer, data: TrainingData, validation: Validation[Any] | None, thorough: bool = True) -> Fitted:
    """Fit the model to keep on every example, and explain it from its test. A `thorough` explanation uses more rows."""
    examples = data.examples
    # A search says which trial it is on, which tells more.
    with nullcontext() if trainer.searches else progress.stage("Training on all rows"):
        model = trainer.fit(examples, keep=True)
    if validation and thorough:
        validation = fuller_test(trainer, data.for_test(Plan()), validation)
    drivers = find_drivers(model, examples, validation, 1.0 if thorough else _QUICK_EFFORT)
    coverage = None
    if not examples.classes:
        model, coverage = with_ranges(model, trainer, examples, validation, thorough)
    return Fitted(replace(model, drivers=drivers.shares), drivers, coverage)


def without_leaks(trainer: Trainer, data: TrainingData, plan: Plan, test: Examples | None) -> WithoutLeaks | None:
    """None if there is no doubtful input, or no test."""
    if not data.possible_leaks or plan.method == "none":
        return None
    examples = _without(data.for_test(plan), data.possible_leaks)
    if not examples.rows.columns:
        return WithoutLeaks(data.possible_leaks, None)
    try:
        with progress.stage("Testing without the possible leak"):
            validation = validate(trainer, examples, plan, test and _without(test, data.possible_leaks))
    except XlmineError:  # An option, such as a network's parents, names the column.
        return None
    return WithoutLeaks(data.possible_leaks, validation)


def fit(
    frame: pd.DataFrame,
    target: str | None = None,
    algorithm: str = "cart",
    *,
    task: str | None = None,
    inputs: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    positive: object = None,
    group: str | None = None,
    time: str | None = None,
    explain: bool = True,
    **options: Any,
) -> Model:
    """Train a model on every row of `frame` that has a `target` or, for clustering, on every row.

    `task` is "classify", "estimate" or "cluster". By default it is the first of them that has this algorithm.
    What the data check finds, and any leak that it leaves out, is given as a Python warning.
    Without `explain` it is quicker, but the model has no measured importance and no ranges.
    """
    if task is None:
        name = find("algorithm", algorithm, dict.fromkeys(n for names in catalog.LEARNERS.values() for n in names))
        task = next(each for each, names in catalog.LEARNERS.items() if name in names)
    task = find("task", task, catalog.LEARNERS)
    learner = catalog.learner(algorithm, task)
    checked = learner.options.of(options, learner.name)
    if positive is not None and task != "classify":
        raise XlmineError("Only a classifier has a class of interest. Leave out positive.")
    if task == "cluster":
        if target is not None:
            raise XlmineError(f'Clustering has no target. To keep "{target}" out of the inputs, name it in ignore.')
        rows, _, derived, _ = choose_inputs(frame, inputs, ignore)
        return derived.carried_by(fit_clusters(learner, checked, rows))
    if target is None:
        raise XlmineError('Name the target: the column to predict. To cluster without one, use algorithm="k-means".')
    data = training_data(
        frame, target, inputs, ignore, numeric_target=task == "estimate", positive=positive, group=group, time=time
    )
    left_out = [f'Left out "{name}". {data.excluded[name]}.' for name in data.left_out_leaks]
    found = [finding.message for finding in data.findings if finding.message.severity > Severity.NOTE]
    for doubt in [*data.selection.warnings, *left_out, *found]:
        warnings.warn(str(doubt), stacklevel=3)
    trainer = data.trainer(learner, checked)
    if not explain:
        return data.selection.derived.carried_by(trainer.fit(data.examples, keep=True))
    small = len(data.examples) <= _QUICK_TEST_ROWS and not trainer.searches
    validation = quick_test(trainer, data.for_test(Plan())) if small else None
    return data.selection.derived.carried_by(finish(trainer, data, validation, thorough=False).model)


def _leaks(frame: pd.DataFrame, selection: SelectedData) -> dict[str, Leak]:
    """By input, each with the table's column to blame: the input, or the last of the dates that it was made from."""
    made = {origin.column.name: list(origin.raw.values()) for origin in selection.derived.origins}
    leaks = {}
    every = find_leaks(selection.examples)
    if (unfilled := selection.before_filling()).rows.columns:
        every |= {name: each for name, each in find_leaks(unfilled).items() if each.certain}
    for name, found in every.items():
        if name in frame.columns:
            leaks[name] = found._replace(header=name)
        else:
            # A gap is blank where either date is, so that its dates' own parts tell which of them leaks.
            leaks[name] = found._replace(header=made[name][-1].name, certain=found.certain and len(made[name]) == 1)
    return leaks


def _chosen_without(frame: pd.DataFrame, selection: SelectedData, reasons: Mapping[str, Notice]) -> SelectedData:
    """The selection made again, without these columns or anything that is made from them."""
    target = selection.examples.target
    try:
        # A leak's binned copy may have stood in for it, so what was left out before stays out.
        again = choose(frame, target.name, None, [*selection.excluded, *reasons], target.is_numeric)
    except XlmineError:
        name = next(iter(reasons))
        remedy = Remedy("name it as an input to use it all the same", "inputs", name)
        raise XlmineError(f'No usable input is left besides "{name}". {reasons[name]}.', remedy) from None
    return replace(again, excluded={**selection.excluded, **reasons}, identifiers=selection.identifiers)


def _without(examples: Examples, names: Sequence[str]) -> Examples:
    kept = [index for index, name in enumerate(examples.rows.names) if name not in names]
    return examples.with_rows(examples.rows.select(kept))


def _given(frame: pd.DataFrame, selection: SelectedData, name: str, role: str) -> dict[str, np.ndarray]:
    """The column that the user gave as the "group" or the "time", with its value for each example."""
    if fold(name) == NONE and name not in frame.columns:
        return {}
    name = find("column", label(name), frame.columns.tolist())
    if name == selection.examples.target.name:
        raise XlmineError(f'"{name}" is the target.', Remedy(f"choose another column as the {role}", role))
    column, values = learn(typed(frame[[name]])[0][name], categorical=role == "group")
    values = values[selection.labelled]
    if role == "time" and column.kind == "categorical":
        raise XlmineError(
            f'"{name}" holds text, which does not say which rows are the latest.',
            Remedy("choose a column of dates or numbers", "time"),
        )
    if role == "time" and not column.is_numeric:
        values = np.where(values < 0, np.nan, values)
    if len(np.unique(values[values >= 0 if role == "group" else ~np.isnan(values)])) < 2:
        raise XlmineError(
            f'"{name}" has fewer than two different values, so the rows cannot be divided by it.',
            Remedy(f"choose another column as the {role}", role),
        )
    return {name: values}
