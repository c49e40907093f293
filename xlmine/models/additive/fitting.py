"""Fitting the additive model by backfitting: each input's effect in turn, given all the others."""

from dataclasses import dataclass, replace

import numpy as np

from xlmine import progress
from xlmine.data.columns import Column
from xlmine.data.rows import Examples
from xlmine.models.additive.directions import DirectionOptions, directions
from xlmine.models.additive.model import Additive, Effect
from xlmine.models.additive.smoothers import KINDS, CurveSmoother, LevelSmoother, Smoother
from xlmine.models.contract import ClassifierOptions, Learner
from xlmine.models.fitting import ABSENT, neutral_scores
from xlmine.options import option
from xlmine.prepare.design import fit_scale

_MOST_SWEEPS = 30
_SETTLED = 2e-3
"""Fitting stops when a sweep moves the scores by less than this, as a root mean square."""
_FIRST_VARIANCES = np.array([0.1, 0.5, 0.1])
_MOST_VARIANCE = 100.0
"""Where an input parts the classes perfectly, its variances would grow without end."""
_POOLED = 0.5
"""An input's variances lean toward those of all the inputs, as strongly as on this many parameters of its own."""
_LEAST_CURVATURE = 1e-3
_NEGLIGIBLE = 0.01
"""An effect is dropped if it varies by less than this share of what the scores do."""


@dataclass(frozen=True, kw_only=True)
class AdditiveOptions(DirectionOptions):
    smoothing: float = option(
        1.0, "Smoothing",
        "Each effect is smoothed as much as its data call for. Above 1 makes all of them smoother than that.",
        low=0.01, high=1000, search=(0.3, 4), log=True,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class AdditiveClassifierOptions(AdditiveOptions, ClassifierOptions):
    pass


class _Backfitting:
    """The fit so far. Amounts are fitted as standard scores."""

    def __init__(self, examples: Examples, options: AdditiveOptions) -> None:
        rows, self.classes, self.smoothing = examples.rows, len(examples.classes), options.smoothing
        wanted = zip(rows.columns, rows.values, directions(examples, options), strict=True)
        self.smoothers = [_smoother(*each) for each in wanted]
        if self.classes:
            counts = examples.class_counts()
            present = np.flatnonzero(counts)
            self.fitted = present if len(present) > 2 else present[-1:]
            self.truth = (examples.y[:, None] == np.arange(self.classes)).astype(float)
            self.starts = np.where(counts > 0, np.log(np.maximum(counts, 1) / counts[present[0]]), ABSENT)
        else:
            self.fitted, self.starts = np.array([0]), np.zeros(1)
            self.truth = fit_scale(examples.y).standard(examples.y)[:, None]
        self.weights = _independence(examples, self.truth[:, self.fitted[-1]])
        self.scores = np.asfortranarray(np.tile(self.starts, (len(examples), 1)))
        """Rows x scores."""
        self.effects = [np.zeros((smoother.size, len(self.starts))) for smoother in self.smoothers]
        self.variances = np.tile(_FIRST_VARIANCES, (len(self.smoothers), 1))
        """Inputs x kinds."""
        self.noise = 1.0
        """The variance of an amount around its estimate."""

    def sweep(self) -> float:
        """Refit every effect once, and then the variances. Returns how far the scores moved."""
        before = self.scores.copy()
        freedom, squares = np.zeros((2, len(self.smoothers), KINDS))
        for score in self.fitted:
            # The other scores stay as they are meanwhile, and matter only through the log of their total weight.
            others = np.logaddexp.reduce(np.delete(self.scores, score, axis=1), axis=1) if self.classes else 0.0
            for index, smoother in enumerate(self.smoothers):
                progress.checkpoint()
                gradient, curvature = self._derivatives(score, others)
                old = self.effects[index][:, score]
                new, evidence = smoother.step(old, gradient, curvature, self.variances[index] / self.smoothing)
                change = smoother.at_rows(new - old)
                shift = (gradient.sum() - curvature @ change) / curvature.sum()
                self.effects[index][:, score] = new
                self.scores[:, score] += change + shift
                self.starts[score] += shift
                freedom[index] += evidence.freedom
                squares[index] += evidence.squares
        pooled = (squares.sum(axis=0) + _FIRST_VARIANCES) / (freedom.sum(axis=0) + 1)
        self.variances = np.minimum((squares + _POOLED * pooled) / (freedom + _POOLED), _MOST_VARIANCE)
        if not self.classes:
            errors = self.weights @ (self.truth - self.scores)[:, 0] ** 2
            self.noise = max(errors / max(self.weights.sum() - freedom.sum() - 1, 1), 1e-6)
        return float(np.sqrt(np.mean((self.scores - before)[:, self.fitted] ** 2)))

    def _derivatives(self, score: int, others: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's gradient and curvature of the log likelihood, in one of its scores."""
        if not self.classes:
            return self.weights * (self.truth - self.scores)[:, 0] / self.noise, self.weights / self.noise
        chance = 0.5 + 0.5 * np.tanh((self.scores[:, score] - others) / 2)
        curvature = np.maximum(chance * (1 - chance), _LEAST_CURVATURE)
        return self.weights * (self.truth[:, score] - chance), self.weights * curvature


def fit(examples: Examples, options: AdditiveOptions) -> Additive:
    fitting = _Backfitting(examples, options)
    for sweep in range(_MOST_SWEEPS):
        progress.report("Fitting the effects", sweep / _MOST_SWEEPS)
        if fitting.sweep() < _SETTLED:
            break
    starts, effects = fitting.starts.copy(), []
    # Where there is little noise or there are many inputs, even a small effect counts.
    negligible = (
        _NEGLIGIBLE * min(fitting.scores.std(axis=0).max(), 3 * fitting.noise**0.5) / max(len(fitting.effects) / 20, 1)
    )
    for smoother, values, column in zip(fitting.smoothers, fitting.effects, examples.rows.columns, strict=True):
        on_rows = np.column_stack([smoother.at_rows(each) for each in values.T])
        mean = on_rows.mean(axis=0)
        starts += mean
        new = np.zeros(len(mean))
        if fitting.classes and not column.is_numeric:
            new = neutral_scores(fitting.scores - on_rows + mean, fitting.scores)
        effect = _finished(smoother, values - mean, new, column)
        if on_rows.std(axis=0).max() <= negligible:
            effect = replace(effect, values=np.zeros_like(effect.values))
        effects.append(effect)
    if fitting.classes:
        return Additive(starts, tuple(effects))
    standard = fit_scale(examples.y)
    effects = [replace(effect, values=effect.values * standard.scale) for effect in effects]
    return Additive(standard.centre + standard.scale * starts, tuple(effects))


def _smoother(column: Column, values: np.ndarray, direction: int) -> Smoother:
    if column.kind == "categorical":
        return LevelSmoother(column, values)
    return CurveSmoother(values if column.is_numeric else np.where(values < 0, np.nan, values), direction)


def _finished(smoother: Smoother, values: np.ndarray, new: np.ndarray, column: Column) -> Effect:
    """What training did not see is no evidence: a number's blank gets 0, and a category the effect `new`."""
    if isinstance(smoother, LevelSmoother):
        seen = np.bincount(smoother.slots, minlength=smoother.size) > 0
        values = np.where(seen[:, None], values, new)
        return Effect(np.empty(0), np.vstack([values[:-1], new, values[-1]]))
    assert isinstance(smoother, CurveSmoother)
    blank = values[-1] if smoother.has_blanks else new
    curve = Effect(smoother.knots, np.vstack([values[:-1], blank]))
    if column.is_numeric:
        return curve
    return Effect(np.empty(0), np.vstack([curve.at(np.arange(column.new_code, dtype=float)), new, blank]))


def _independence(examples: Examples, y: np.ndarray) -> np.ndarray:
    """What each row counts for. Rows of one group count for less, the more their answers are alike (Kish's rule)."""
    if examples.groups is None or not y.var():
        return np.ones(len(y))
    _, group, sizes = np.unique(examples.groups, return_inverse=True, return_counts=True)
    pairs, gaps = sizes @ (sizes - 1), y - y.mean()
    likeness = ((np.bincount(group, gaps) ** 2).sum() - gaps @ gaps) / max(pairs, 1) / y.var()
    return 1 / (1 + (sizes[group] - 1) * np.clip(likeness, 0, 1))


_DESCRIPTION = (
    "Gives each input one curve or table, and adds them up. It is nearly as accurate as the best, and you can still "
    "read the whole model and score with ordinary formulas."
)
LEARNER = Learner("additive", "Additive model", _DESCRIPTION, AdditiveClassifierOptions, fit, parts=Additive.shows)
ESTIMATOR = replace(LEARNER, options=AdditiveOptions)
