"""Compare: test several algorithms on the same rows, and store the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlmine import catalog, saved
from xlmine.data.table import Reading
from xlmine.errors import find
from xlmine.models.contract import Learner
from xlmine.options import Options
from xlmine.reports.classify import sheet_list as classifier_sheets
from xlmine.reports.compare import comparison as report
from xlmine.tasks import classify
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.training import recipe
from xlmine.training import comparison as comparing
from xlmine.training.comparison import Comparison, Entry
from xlmine.training.goals import Goal
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.store.models import Store

DEFAULT_ALGORITHMS = ("cart", "c50", "forest", "naive-bayes", "tan", "logistic", "svm", "knn", "neural-net")


@dataclass(frozen=True, kw_only=True)
class CompareRequest:
    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithms: Sequence[str] = ()
    """None named means `DEFAULT_ALGORITHMS`."""
    metric: str | None = None
    """One of `goals.METRICS`. None: AUC for two unbalanced classes, else accuracy."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Each goes to every algorithm that has it; "c50.trials" goes to c50 alone."""
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    positive: str | None = None
    plan: Plan | None = None
    test: Source | None = None
    name: str | None = None
    """Of the model that is stored."""


def compare(book: Workbook, request: CompareRequest) -> Outcome:
    learners = list(
        {each.name: each for each in map(catalog.learner, request.algorithms or DEFAULT_ALGORITHMS)}.values()
    )
    given = {key.strip().lower().replace("-", "_"): value for key, value in request.options.items()}
    metric = given.pop("metric", request.metric)
    options = _options(learners, given, metric)
    shared = ("target", "source", "reading", "inputs", "ignore", "positive", "test")
    classifying = classify.ClassifyRequest(**{name: getattr(request, name) for name in shared})
    store, material = Store(book), classify.gather(book, classifying)
    examples, values = material.selection.examples, material.selection.class_values
    trainers = [Trainer(*chosen, material.positive, values) for chosen in zip(learners, options, strict=True)]
    plan = request.plan or (Plan("test") if request.test else comparing.default_plan(len(examples)))
    goal = Goal.of(metric, examples, material.positive, options[0])
    comparison = comparing.compare(trainers, examples, goal, plan, material.test)

    leader = comparison.leader
    trained = classify.train(request.name, material, leader.trainer, leader.validation)
    trained = replace(trained, edited=store.edited_inputs(trained.name))
    stored = f'{leader.label} is trained on all {len(examples):,} rows and stored as "{trained.name}".'
    if not comparison.winner:
        stored = f"As the highest scorer, {stored} Do not rely on it."
    cautions = [*material.warnings, *leader.validation.warnings, *comparison.warnings]
    made_by = replace(classifying, algorithm=leader.trainer.learner.name, plan=plan)
    sheets, made = classifier_sheets.build(trained), recipe(made_by, material.table, leader.trainer.options)
    changes = store.add([report.build(comparison, stored, cautions)])
    changes = replace(changes + store.save(trained.name, trained.model, sheets, made), activate=changes.activate)
    book.apply(changes)

    outcome = classify.outcome(trained, changes.results)
    return replace(
        outcome,
        lines=[*_leaderboard(comparison), *report.verdict(comparison), stored],
        warnings=[*outcome.warnings, *comparison.warnings],
        facts=outcome.facts | _facts(comparison),
    )


def _options(learners: Sequence[Learner], given: Mapping[str, Any], metric: str | None) -> list[Options]:
    own: dict[str, dict[str, Any]] = {learner.name: {} for learner in learners}
    declared = {learner.name: learner.options.declared() for learner in learners}
    for key, value in sorted(given.items(), key=lambda item: "." in item[0]):
        owner, _, name = key.rpartition(".")
        owners = [find("algorithm", owner.replace("_", "-"), own, "in this comparison")] if owner else list(own)
        # Folds and the way of deciding are the same for all, or the scores could not be compared.
        offered = {o for each in owners for o in declared[each] if not (owner and o in ("seed", "costs", "cutoff"))}
        name = find("option", name, sorted(offered), f"for {owners[0]} alone" if owner else "for these algorithms")
        for each in owners:
            own[each] |= {name: value} if name in declared[each] else {}
    for each in own:
        own[each] = ({"metric": metric} if "metric" in declared[each] else {}) | own[each]
    return [learner.options.of(own[learner.name], learner.name) for learner in learners]


def _leaderboard(comparison: Comparison) -> list[str]:
    goal, description = comparison.goal, comparison.leader.validation.description
    return [
        f"{goal.label}, measured on {description}:",
        *(
            f"  {entry.trainer.learner.name:<12}{goal.show(entry.score):>8}"
            + ("" if entry.spread is None else f"  +/- {goal.show(entry.spread)}")
            for entry in comparison.standings
        ),
    ]


def _facts(comparison: Comparison) -> saved.Json:
    def line(entry: Entry) -> saved.Json:
        validation = entry.validation
        return {
            "algorithm": entry.trainer.learner.name,
            "score": entry.score,
            "spread": entry.spread,
            "p_value": comparison.baseline_p if entry is comparison.baseline else comparison.p_value(entry),
            **{metric.replace("-", "_"): score for metric, score in report.figures(entry).items()},
            "seconds": float(validation.seconds),
            "size": validation.model.predictor.size(),
        }

    return {
        "metric": comparison.goal.metric,
        "winner": comparison.winner and comparison.winner.trainer.learner.name,
        "tied": [entry.trainer.learner.name for entry in comparison.rivals],
        "verdict": " ".join(report.verdict(comparison)),
        "leaderboard": [line(entry) for entry in comparison.standings],
    }
