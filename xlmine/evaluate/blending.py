"""Choosing which trials to average, and with what weights."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from xlmine.evaluate.trials import Trial

_ROUNDS = 20
_PER_ALGORITHM = 2


def blend(trials: Sequence[Trial], loss: Callable[[np.ndarray], float], most: int) -> list[tuple[Trial, float]]:
    """At most `most` trials with their weights, heaviest first.

    Caruana's ensemble selection: each round adds whichever trial, new or not, most improves the average so far.
    """
    ranked, seen = sorted(trials, key=lambda trial: trial.loss), Counter[str]()
    pool = []
    for trial in ranked:
        seen[trial.candidate.learner.name] += 1
        if seen[trial.candidate.learner.name] <= _PER_ALGORITHM:
            pool.append(trial)
    votes, total = Counter(pool[:1]), pool[0].probabilities
    for count in range(2, _ROUNDS + 1):
        chosen = min(pool if len(votes) < most else votes, key=lambda t: loss((total + t.probabilities) / count))
        votes[chosen] += 1
        total = total + chosen.probabilities
    return [(trial, count / _ROUNDS) for trial, count in votes.most_common()]
