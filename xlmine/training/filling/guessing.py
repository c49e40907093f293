"""A few ways of guessing are cross-validated on the filled rows, and the best one fills the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from xlmine import progress
from xlmine.data.columns import Column
from xlmine.data.rows import Examples
from xlmine.models import linear_regression, logistic
from xlmine.models.calibration import fit_calibration
from xlmine.models.contract import Learner
from xlmine.models.fitting import quietly
from xlmine.models.trees import boosting
from xlmine.prepare.design import fit_design
from xlmine.stats.folds import stratified_folds, stratified_sample
from xlmine.stats.metrics import log_loss
from xlmine.training.filling.clues import Clues
from xlmine.training.ranges import Misses, fit_ranges
from xlmine.training.trainer import Trainer

LEAST_EXAMPLES = 10
RANGE_SHARE = 0.8
"""How often the true amount should lie between a guess's low and high."""
_MOST_TESTED = 4_000
_MOST_LEARNED = 50_000
_LEAST_FOR_TREES = 60
_BESIDE_WORDS = 0.15
"""The weight of a standardised input among words, whose features are far smaller."""
_STIFFNESS = 4.0
_SUREST = 0.999

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(The rows to learn from, the rows to guess) -> guessed rows x classes, or x 1 for an amount."""


@dataclass(frozen=True, eq=False)
class Guesses:
    method: str
    values: np.ndarray
    """For each row to fill: a class's code, or an amount."""
    tested_truth: np.ndarray
    tested_values: np.ndarray
    """For each tested row: its answer, and the guess of a model that had not seen it."""
    confidence: np.ndarray | None = None
    tested_confidence: np.ndarray | None = None
    """For classes: the chance that each guess is right."""
    bounds: tuple[np.ndarray, np.ndarray] | None = None
    """For amounts: each guess's low and high."""


def guess(clues: Clues, target: Column, y: np.ndarray, known: np.ndarray, wanted: np.ndarray, seed: int = 0) -> Guesses:
    """`y` has an entry for every row. `known` holds the positions of the examples, and `wanted` those of the blanks."""
    strata = y[known] if target.levels else np.zeros(len(known), np.int32)
    chosen = stratified_sample(strata, _MOST_TESTED, seed)
    tested, truth = known[chosen], y[known[chosen]]
    folds = stratified_folds(
        strata[chosen], 10 if len(tested) < _LEAST_FOR_TREES else 5 if len(tested) < 1_000 else 3, seed
    )
    methods, answers = _methods(clues, Examples(clues.rows, target, y), len(known)), {}
    for index, (name, method) in enumerate(methods.items()):
        with progress.stage(f"Trying {name}", index, len(methods) + 1):
            answers[name] = _unseen_answers(method, tested, folds)
    best = min(answers, key=lambda name: _loss(target, truth, answers[name]))
    with progress.stage("Filling the blanks", len(methods), len(methods) + 1):
        final = methods[best](known[stratified_sample(strata, _MOST_LEARNED, seed)], wanted)
    if target.levels:
        calibrated = fit_calibration(truth, answers[best], _STIFFNESS).apply
        # The calibration has seen the tested rows' answers, so it says how sure a guess is but does not choose it.
        guessed, tried = final.argmax(axis=1), answers[best].argmax(axis=1)
        sure, tested_sure = _chances(calibrated(final), guessed), _chances(calibrated(answers[best]), tried)
        return Guesses(best, guessed, truth, tried, sure, tested_sure)
    floor = 0.0 if y[known].min() >= 0 else None
    estimates, tried = (each[:, 0] if floor is None else each[:, 0].clip(floor) for each in (final, answers[best]))
    ranges = fit_ranges(Misses(clues.rows.take(tested), truth, tried), floor)
    return Guesses(best, estimates, truth, tried, bounds=ranges.bounds(clues.rows.take(wanted), estimates, RANGE_SHARE))


def _chances(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return np.minimum(probabilities[np.arange(len(classes)), classes], _SUREST)


def _loss(target: Column, truth: np.ndarray, answers: np.ndarray) -> float:
    if target.levels:
        return log_loss(truth, fit_calibration(truth, answers, _STIFFNESS).apply(answers))
    return float(np.abs(truth - answers[:, 0]).mean())


def _unseen_answers(method: Method, tested: np.ndarray, folds: np.ndarray) -> np.ndarray:
    count, parts = folds.max() + 1, []
    for fold in range(count):
        with progress.stage("Testing", fold, count):
            parts.append(method(tested[folds != fold], tested[folds == fold]))
    answers = np.empty((len(tested), parts[0].shape[1]))
    answers[np.argsort(folds, kind="stable")] = np.vstack(parts)
    return answers


def _methods(clues: Clues, table: Examples, examples: int) -> dict[str, Method]:
    """By the name that the sheet gives each. `table` holds every row, filled or not."""
    methods: dict[str, Method] = {}
    if clues.words is not None:
        methods["a regression on words"] = partial(_by_words, clues.words, table)
    if clues.rows.columns:
        regression = logistic.LEARNER if table.classes else linear_regression.LEARNER
        methods["a regression"] = partial(_by_learner, regression, table)
    if clues.rows.columns and examples >= _LEAST_FOR_TREES:
        trees = boosting.LEARNER if table.classes else boosting.ESTIMATOR
        methods["gradient boosting"] = partial(_by_learner, trees, table)
    return methods


def _by_learner(learner: Learner, table: Examples, taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
    options = replace(learner.options(), calibrate=False) if table.classes else learner.options()  # type: ignore[call-arg]
    answers: np.ndarray = Trainer(learner, options).fit(table.take(taught)).answers(table.rows.take(asked))
    return answers


def _by_words(words: sparse.csr_array, table: Examples, taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The ordinary inputs join in, faintly."""
    from sklearn.linear_model import LogisticRegression, Ridge

    words = words[:, np.unique(words[taught].indices)]
    if table.rows.columns:
        inputs = sparse.csr_array(fit_design(table.rows.take(taught)).sparse(table.rows))
        inputs.data = inputs.data.clip(-3, 3) * _BESIDE_WORDS
        words = sparse.hstack([words, inputs], "csr")
    y = table.y[taught]
    if not table.classes:
        if not words.shape[1]:
            return np.full((len(asked), 1), y.mean())
        return progress.interruptible(Ridge(0.5).fit, words[taught], y).predict(words[asked])[:, None]
    probabilities = np.tile(np.bincount(y, minlength=len(table.classes)) / len(y), (len(asked), 1))
    if words.shape[1] and len(np.unique(y)) > 1:
        with quietly():
            fitted = progress.interruptible(LogisticRegression(C=10, max_iter=200).fit, words[taught], y)
        probabilities[:, fitted.classes_] = fitted.predict_proba(words[asked])
    return probabilities
