"""Several algorithms on the same folds, and whether the leader's lead is more than luck."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.errors import XlmineError
from xlmine.models.contract import ClassifierOptions
from xlmine.stats.folds import stratified_folds
from xlmine.stats.significance import corrected_t_test, mcnemar_test
from xlmine.training import prior
from xlmine.training.goals import Goal
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, Validation, settled, validate

LEVEL = 0.05
_BLOCKS = 10
"""Rows tested by a single model are scored in this many parts, to see the spread."""


@dataclass(frozen=True, eq=False)
class Entry:
    trainer: Trainer
    validation: Validation
    score: float
    """On all the tested rows together."""
    part_scores: np.ndarray
    """On each fold, or each part of the test rows, where the measure is defined."""

    @property
    def label(self) -> str:
        return self.trainer.learner.label

    @property
    def spread(self) -> float | None:
        """The standard deviation of `part_scores`."""
        return float(self.part_scores.std(ddof=1)) if len(self.part_scores) > 1 else None


@dataclass(frozen=True, eq=False)
class Comparison:
    goal: Goal
    entries: list[Entry]
    """The algorithms, best first."""
    baseline: Entry
    warnings: list[str]

    @property
    def leader(self) -> Entry:
        return self.entries[0]

    @property
    def test(self) -> str:
        if self.leader.validation.method == "cross-validation":
            return "corrected resampled t-test"
        return "McNemar's test" if self.goal.metric == "accuracy" else "paired t-test"

    def p_value(self, other: Entry) -> float:
        """Of the leader's lead over `other`; 1 if it has none."""
        ours, theirs = self.leader.validation, other.validation
        leads = self.goal.sign * (self.leader.part_scores - other.part_scores)
        if not self.goal.sign * (self.leader.score - other.score) > 0 or leads.sum() <= 0:
            return 1.0
        if ours.method == "cross-validation":
            return corrected_t_test(leads, 1 / ours.fold.max())
        if self.goal.metric == "accuracy":
            return mcnemar_test(ours.predicted == ours.y, theirs.predicted == theirs.y)
        return corrected_t_test(leads, 0)

    @cached_property
    def baseline_p(self) -> float:
        """Against the baseline, allowing (by Bonferroni's rule) for the leader being the best of several."""
        return min(self.p_value(self.baseline) * len(self.entries), 1.0)

    @property
    def winner(self) -> Entry | None:
        """The leader, unless even that is not clearly better than the baseline."""
        return self.leader if self.baseline_p < LEVEL else None

    @cached_property
    def rivals(self) -> list[Entry]:
        """The algorithms that the leader does not clearly beat."""
        return [entry for entry in self.entries[1:] if self.p_value(entry) >= LEVEL]

    @cached_property
    def standings(self) -> list[Entry]:
        """With the baseline in its place, ahead of its equals."""
        return _best_first([self.baseline, *self.entries], self.goal)


def default_plan(rows: int) -> Plan:
    """Fewer folds as the table grows, since each then tells more and costs more."""
    return Plan("cross-validation", folds=10 if rows <= 2_000 else 5) if rows <= 20_000 else Plan("holdout")


def compare(
    trainers: Sequence[Trainer], examples: Examples, goal: Goal, plan: Plan, test: Examples | None = None
) -> Comparison:
    """Test every trainer as planned. They must share a seed, which is what gives them the same folds."""
    plan, options, blind = settled(plan, examples, goal.blind.positive), trainers[0].options, goal.blind
    # Shares that varied by fold would rank the rows, and a little worse than chance.
    constant = replace(prior.LEARNER, fit=lambda *_: blind.predictor)
    decision = ClassifierOptions(seed=options.seed, costs=options.costs, cutoff=options.cutoff)
    baseline = _entry(Trainer(constant, decision, blind.positive), examples, goal, plan, test)
    if np.isnan(baseline.score):
        raise XlmineError(f"{baseline.validation.warnings[-1]} Or compare by accuracy.")
    entries, warnings = [], []
    for index, trainer in enumerate(trainers):
        with progress.stage(f"Testing {trainer.learner.label}", index, len(trainers)):
            try:
                entries.append(_entry(trainer, examples, goal, plan, test))
            except XlmineError as error:
                warnings.append(f"{trainer.learner.label} is left out of the comparison. {error}")
    if not entries:
        raise XlmineError(" ".join(warnings))
    return Comparison(goal, _best_first(entries, goal), baseline, warnings)


def _entry(trainer: Trainer, examples: Examples, goal: Goal, plan: Plan, test: Examples | None) -> Entry:
    validation = validate(trainer, examples, plan, test)
    if validation is None:
        raise XlmineError("Compare has to test each algorithm. Choose a holdout, cross-validation or a test sheet.")
    y, probabilities, parts = validation.y, validation.probabilities, validation.fold
    if validation.method != "cross-validation":
        parts = stratified_folds(y, _BLOCKS, trainer.options.seed)
    answers = y, probabilities, validation.predicted
    scores = np.array([goal.score(*(each[parts == part] for each in answers)) for part in np.unique(parts)])
    return Entry(trainer, validation, goal.score(*answers), scores[~np.isnan(scores)])


def _best_first(entries: list[Entry], goal: Goal) -> list[Entry]:
    return sorted(entries, key=lambda entry: -goal.sign * round(entry.score, 12))
