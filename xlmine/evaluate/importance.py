"""How much a model relies on each input, whatever its algorithm."""

import numpy as np

from xlmine import progress
from xlmine.data.rows import Examples
from xlmine.evaluate.validation import KEPT_ROWS, Validation
from xlmine.models.classifier import Classifier
from xlmine.stats.folds import stratified_sample
from xlmine.stats.metrics import brier

MEASURE = "the rise in the model's error (Brier score) on held-out rows when that input is shuffled"

_SCORED_ROWS = 40_000
"""Over all inputs together."""
_LEAST_ROWS = 200
_MOST_REPEATS = 10


def permutation_importance(validation: Validation, seed: int = 0) -> np.ndarray:
    """For each of the model's inputs, `MEASURE`; never below 0."""
    inputs, parts = len(validation.model.inputs), validation.parts
    budget = min(max(_SCORED_ROWS // inputs, _LEAST_ROWS), KEPT_ROWS) // len(parts)
    samples = [testing.take(stratified_sample(testing.y, max(budget, 1), seed)) for _, testing in parts]
    # Values are drawn from every fold, since one fold of a small table may be a single row.
    pools = [np.concatenate([sample.rows.values[index] for sample in samples]) for index in range(inputs)]
    random = np.random.default_rng(seed)
    rises = []
    for index, ((model, _), sample) in enumerate(zip(parts, samples, strict=True)):
        with progress.stage("Measuring each input's importance", index, len(parts)):
            repeated = sample.take(np.tile(np.arange(len(sample)), np.clip(budget // len(sample), 1, _MOST_REPEATS)))
            rises.append(_rises(model, repeated, pools, random))
    mean = np.average(rises, axis=0, weights=[len(sample) for sample in samples])
    return np.where(mean > 1e-12, mean, 0.0)


def _rises(model: Classifier, sample: Examples, pools: list[np.ndarray], random: np.random.Generator) -> list[float]:
    intact = brier(sample.y, model.probabilities(sample.rows))
    rises = []
    for index, pool in enumerate(pools):
        progress.report("Shuffling", index / len(pools))
        shuffled = random.permutation(np.resize(random.permutation(pool), len(sample)))
        rises.append(brier(sample.y, model.probabilities(sample.rows.with_values(index, shuffled))) - intact)
    return rises
