"""How much a model relies on each input, whatever its algorithm."""

from collections.abc import Sequence

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples, Rows
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.stats.folds import stratified_sample
from xlmine.stats.information import shares
from xlmine.stats.metrics import brier
from xlmine.training.validation import KEPT_ROWS, strata

MEASURE = "the rise in the model's error (Brier score) on held-out rows when that input is shuffled"
AMOUNT_MEASURE = "the input's share of the squared error that is added on held-out rows by shuffling each in turn"

_SCORED_ROWS = 40_000
"""Over all inputs together."""
_LEAST_ROWS = 200
_MOST_REPEATS = 10


def permutation_importance(parts: Sequence[tuple[Classifier | Estimator, Examples]], seed: int = 0) -> np.ndarray:
    """For each input of the folds' models, `MEASURE` or `AMOUNT_MEASURE`; never below 0."""
    inputs = len(parts[0][0].inputs)
    budget = min(max(_SCORED_ROWS // inputs, _LEAST_ROWS), KEPT_ROWS) // len(parts)
    samples = [testing.take(stratified_sample(strata(testing), max(budget, 1), seed)) for _, testing in parts]
    # Values are drawn from every fold, since one fold of a small table may be a single row.
    pools = [np.concatenate([sample.rows.values[index] for sample in samples]) for index in range(inputs)]
    random = np.random.default_rng(seed)
    rises = []
    for index, ((model, _), sample) in enumerate(zip(parts, samples, strict=True)):
        with progress.stage("Measuring each input's importance", index, len(parts)):
            repeated = sample.take(np.tile(np.arange(len(sample)), np.clip(budget // len(sample), 1, _MOST_REPEATS)))
            rises.append(_rises(model, repeated, pools, random))
    mean = np.average(rises, axis=0, weights=[len(sample) for sample in samples])
    if samples[0].classes:
        return np.where(mean > 1e-12, mean, 0.0)
    return shares(np.where(mean > 1e-12 * np.concatenate([sample.y for sample in samples]).var(), mean, 0.0))


def _rises(
    model: Classifier | Estimator, sample: Examples, pools: list[np.ndarray], random: np.random.Generator
) -> list[float]:
    def error(rows: Rows) -> float:
        if isinstance(model, Classifier):
            return brier(sample.y, model.probabilities(rows))
        return float(np.square(sample.y - model.estimates(rows)).mean())

    intact, rises = error(sample.rows), []
    for index, pool in enumerate(pools):
        progress.report("Shuffling", index / len(pools))
        shuffled = random.permutation(np.resize(random.permutation(pool), len(sample)))
        rises.append(error(sample.rows.with_values(index, shuffled)) - intact)
    return rises
