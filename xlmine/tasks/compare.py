"""Compare: test several algorithms on the same rows, and store the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from xlmine import catalog, saved
from xlmine.data.table import Table
from xlmine.errors import XlmineError, find
from xlmine.models.contract import Learner
from xlmine.notices import Notice, Remedy
from xlmine.options import Options
from xlmine.reports.common.summary_parts import split_warnings
from xlmine.reports.compare import comparison as report
from xlmine.tasks import supervised
from xlmine.tasks.classify import CLASSES, ClassifyRequest
from xlmine.tasks.estimate import AMOUNT, EstimateRequest
from xlmine.tasks.supervised import Tables, TargetKind, TargetRequest
from xlmine.tasks.training import TrainingOutcome, free_name
from xlmine.training import comparison as comparing
from xlmine.training.comparison import Comparison, Contender
from xlmine.training.goals import AMOUNT_METRICS, Goal
from xlmine.training.validation import Plan
from xlmine.workbook.interface import Workbook
from xlmine.workbook.store.models import Store

DEFAULT_ALGORITHMS = (
    "cart", "c50", "forest", "gradient-boosting", "additive", "naive-bayes", "tan", "logistic", "svm", "knn",
    "neural-net",
)  # fmt: skip
DEFAULT_ESTIMATORS = ("linear", "cart", "forest", "gradient-boosting", "additive", "knn", "neural-net")
_KINDS = {"classify": CLASSES, "estimate": AMOUNT}


@dataclass(frozen=True, kw_only=True)
class CompareRequest(TargetRequest):
    """Each of `options` goes to every algorithm that has it; "c50.trials" goes to c50 alone."""

    task: str | None = None
    """"classify" or "estimate". None: as the target, the metric and the algorithms suggest."""
    algorithms: Sequence[str] = ()
    """None named means `DEFAULT_ALGORITHMS` or `DEFAULT_ESTIMATORS`."""
    metric: str | None = None
    """One of `goals.METRICS` or `goals.AMOUNT_METRICS`. None: as `Goal.of` chooses."""
    positive: str | None = None

    def obstacles(self) -> list[Notice]:
        found = super().obstacles()
        if self.metric == "cost" and not self.options.get("costs"):
            remedy = Remedy("give those too", "options", "costs=Yes>No=5")
            found.append(Notice("no-costs", 'The metric "cost" needs misclassification costs.', remedy))
        if self.plan and self.plan.method == "none":
            sentence = "Compare has to test each algorithm. Choose a holdout, cross-validation or a test sheet."
            found.append(Notice("no-test", sentence))
        return found


def compare(book: Workbook, request: CompareRequest) -> TrainingOutcome:
    given = {key.strip().lower().replace("-", "_"): value for key, value in request.options.items()}
    request = replace(request, metric=given.pop("metric", request.metric), options=given)
    store, table = Store(book), supervised.read_training_table(book, request)
    kind, tables = _checked(book, request, table)
    usual = DEFAULT_ALGORITHMS if kind is CLASSES else DEFAULT_ESTIMATORS
    names = request.algorithms or usual
    learners = list({each.name: each for each in (catalog.learner(name, kind.task) for name in names)}.values())
    options = _options(learners, given, request.metric)
    data, examples = tables.data, tables.data.examples
    plan = request.plan or (Plan("test") if request.test else comparing.default_plan(len(examples)))
    goal = Goal.of(request.metric, examples, data.positive, options[0])
    trainers = list(map(data.trainer, learners, options))
    # Algorithms that the user has picked or set up one by one all get the full test.
    quick = set(names) == set(usual) and not any("." in key for key in given)
    comparison = comparing.compare(trainers, data.for_test(plan), goal, plan, tables.test, quick)

    leader = comparison.leader
    name = free_name(store, request.name, examples.target.name, leader.trainer.learner.name, table, request.reading)
    shared = {each.name: getattr(request, each.name) for each in fields(TargetRequest)}
    shared |= {"algorithm": leader.trainer.learner.name, "plan": plan, "name": name}
    shared["sheets"] = kind.sheets.chosen(leader.trainer.learner, request.sheets)
    made_by = ClassifyRequest(**shared, positive=request.positive) if kind is CLASSES else EstimateRequest(**shared)
    stored = f'{leader.label} is trained on all {len(examples):,} rows and stored as "{name}".'
    if not comparison.winner:
        stored = f"As the highest scorer, {stored} Do not rely on it."
    # The winner's Summary has the lesser warnings.
    cautions = [*split_warnings([*tables.warnings, *leader.validation.warnings])[0], *comparison.warnings]
    why_this_test = [data.test_reason] if data.test_reason and not tables.test else []
    said = [*report.dropped_early(comparison), *why_this_test, stored]
    added = store.add([report.build(comparison, said, cautions)])
    kept, outcome = supervised.keep(store, made_by, kind, tables, leader.trainer, leader.validation)
    changes = replace(added + kept, activate=added.activate)
    book.apply(changes)
    verdict = [line for line in outcome.lines if isinstance(line, Notice) and line.code == "verdict"]
    return replace(
        outcome,
        lines=[*verdict, *_leaderboard(comparison), *report.verdict(comparison), *said],
        warnings=[*outcome.warnings, *comparison.warnings],
        facts=outcome.facts | {"grade": outcome.facts["verdict"]} | _facts(comparison),
        sheets=changes.results,
    )


def _checked(book: Workbook, request: CompareRequest, table: Table) -> tuple[TargetKind, Tables]:
    """As classes, unless the request asks for what only an amount has, or the target has too many numbers for that."""
    estimators = catalog.LEARNERS["estimate"].keys()
    only_for_amounts = estimators - catalog.LEARNERS["classify"].keys()
    of_amount = (request.metric or "").replace("_", "-") in AMOUNT_METRICS or only_for_amounts & set(request.algorithms)
    kind = _KINDS[find("task", request.task, _KINDS)] if request.task else AMOUNT if of_amount else CLASSES
    try:
        return kind, supervised.checked(book, request, table, kind, request.positive)
    except XlmineError as error:
        of_classes = request.task or request.positive or request.metric or set(request.algorithms) - estimators
        if error.notice.code != "continuous-target" or of_classes:
            raise
    return AMOUNT, supervised.checked(book, request, table, AMOUNT, None)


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
            f"  {entry.trainer.learner.name:<18}{goal.show(entry.score):>8}"
            + ("" if entry.spread is None else f"  +/- {goal.show(entry.spread)}")
            for entry in comparison.standings
        ),
    ]


def _facts(comparison: Comparison) -> saved.Json:
    def line(entry: Contender) -> saved.Json:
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
        "dropped": [{"algorithm": each.trainer.learner.name, "score": each.score} for each in comparison.dropped],
        "leaderboard": [line(entry) for entry in comparison.standings],
    }
