"""Trying candidates on shared folds, against the clock."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.errors import XlmineError
from xlmine.stats.folds import stratified_folds, stratified_sample
from xlmine.stats.metrics import brier
from xlmine.training.candidates import Candidate, rank_inputs
from xlmine.training.goals import Goal

_MOST_ROWS = 5_000
_MOST_CELLS = 150_000
_LEAST_ROWS = 1_000
"""Within these, candidates are cross-validated. On a larger table each learns once, from at most so many rows."""
_FIVE_FOLDS = range(100, 1_500)
"""Other tables get three: they are too small to tell candidates apart anyway, or large enough for three to do."""
_FINALISTS = 2


class OutOfTime(BaseException):
    """Like `progress.Cancelled`, it passes through any `except Exception`."""


class Clock:
    def __init__(self, seconds: float) -> None:
        self.seconds, self._start = seconds, time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @contextmanager
    def limit(self, until: float, doing: str, done: float) -> Iterator[None]:
        """Stop the work inside at its first report after `until` seconds. The user sees `doing` in its place."""
        outside = copy_context()

        def watch(*_: object) -> None:
            outside.run(progress.report, doing, min(max(done, self.elapsed / self.seconds), 1))
            if self.elapsed > until:
                raise OutOfTime

        with progress.watching(watch):
            watch()
            yield


@dataclass(frozen=True, eq=False)
class Trial:
    candidate: Candidate
    score: float
    loss: float
    seconds: float
    """For one fit: the quickest, since the first may also load a library."""


class Bench:
    def __init__(self, examples: Examples, goal: Goal, seed: int) -> None:
        self.goal, self.seed = goal, seed
        most = int(np.clip(_MOST_CELLS // len(examples.rows.columns), _LEAST_ROWS, _MOST_ROWS))
        if len(examples) <= most:
            self.folds = min(5 if len(examples) in _FIVE_FOLDS else 3, len(examples))
            fold = stratified_folds(examples.y, self.folds, seed)
            self._held = [fold == index for index in range(self.folds)]
            self._training = [examples.take(~held) for held in self._held]
        else:
            learning = np.zeros(len(examples), bool)
            learning[stratified_sample(examples.y, min(most, 2 * len(examples) // 3), seed)] = True
            self.folds, self._training = 1, [examples.take(learning)]
            others = np.flatnonzero(~learning)
            examples = examples.take(others[stratified_sample(examples.y[others], _MOST_ROWS, seed)])
            self._held = [np.ones(len(examples), bool)]
        self.examples = examples
        """The rows that trials are scored on."""
        self.learning_rows = len(self._training[0])
        self._ranked = [rank_inputs(training) for training in self._training]
        self.trials: dict[Candidate, Trial] = {}
        """Those that finished, in order."""
        self.finalists: dict[Trial, np.ndarray] = {}
        """Each algorithm's best trials, with each row's probabilities from the fold's model that did not see it."""
        self.failed: dict[Candidate, XlmineError | None] = {}
        """With the reason; None if it was too slow."""

    def __len__(self) -> int:
        return len(self.trials) + len(self.failed)

    def loss(self, probabilities: np.ndarray) -> float:
        """What the search lowers: the goal, steadied by the Brier score, since counts of rows move in jumps."""
        y, goal = self.examples.y, self.goal
        score = goal.score(y, probabilities)
        if goal.metric == "log-loss":
            return score
        return brier(y, probabilities) - goal.sign * (0 if math.isnan(score) else score / goal.scale)

    def run(self, candidate: Candidate, clock: Clock, until: float, done: float) -> float:
        """The candidate's loss; infinite if it fails, or cannot finish by `until`."""
        if candidate not in self.trials and candidate not in self.failed:
            try:
                with clock.limit(until, f"Trial {len(self) + 1}: {candidate.learner.label}", done):
                    self._record(candidate, *self._try(candidate, clock, until))
            except (OutOfTime, XlmineError) as problem:
                self.failed[candidate] = problem if isinstance(problem, XlmineError) else None
        return self.trials[candidate].loss if candidate in self.trials else math.inf

    def _try(self, candidate: Candidate, clock: Clock, until: float) -> tuple[np.ndarray, float]:
        rows, quickest = self.examples.rows, math.inf
        probabilities = np.empty((len(rows), len(self.examples.classes)))
        for index, (held, training, ranked) in enumerate(zip(self._held, self._training, self._ranked, strict=True)):
            if index and clock.elapsed + quickest * (self.folds - index) > until:
                raise OutOfTime
            progress.report("Trying")
            if np.count_nonzero(counts := training.class_counts()) < 2:
                probabilities[held], quickest = counts / len(training), 0.0
                continue
            start = clock.elapsed
            member = candidate.fit(training, ranked, self.seed)
            quickest = min(quickest, clock.elapsed - start)
            probabilities[held] = member.predictor.predict(rows.take(held).select(member.inputs))
        return probabilities, quickest

    def _record(self, candidate: Candidate, probabilities: np.ndarray, seconds: float) -> None:
        score = self.goal.score(self.examples.y, probabilities)
        trial = self.trials[candidate] = Trial(candidate, score, self.loss(probabilities), seconds)
        self.finalists[trial] = probabilities
        alike = [each for each in self.finalists if each.candidate.learner is candidate.learner]
        for each in sorted(alike, key=lambda each: each.loss)[_FINALISTS:]:
            del self.finalists[each]
