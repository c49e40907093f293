"""Choosing which trials to average, and with what weights."""

from collections import Counter
from functools import partial

import numpy as np

from xlmine.training.trials import Bench, Trial

_ROUNDS = 20
_MOST_FOUNDERS, _FOUNDER_VOTES = 3, 3
_CLEARLY_WORSE = 2
"""In standard errors."""


def blend(bench: Bench, most: int) -> list[tuple[Trial, float]]:
    """At most `most` of the finalists with their weights, heaviest first.

    Caruana's ensemble selection: each round adds whichever trial, new or not, most improves the average so far.
    """
    finalists, loss = bench.finalists, partial(bench.goal.blending_loss, bench.examples.y)
    votes = Counter(dict.fromkeys(_founders(bench)[:most], _FOUNDER_VOTES))
    total = np.sum([count * finalists[trial] for trial, count in votes.items()], axis=0)
    for count in range(votes.total() + 1, _ROUNDS + 1):
        chosen = min(finalists if len(votes) < most else votes, key=lambda t: loss((total + finalists[t]) / count))
        votes[chosen] += 1
        total = total + finalists[chosen]
    return [(trial, count / _ROUNDS) for trial, count in votes.most_common()]


def _founders(bench: Bench) -> list[Trial]:
    """The best trial, and those of the next algorithms if they trail it by no more than luck.

    They start the average. Weights that are chosen freely among near-equals fit that luck.
    """
    bests = bench.bests()[:_MOST_FOUNDERS]
    first, *others = (bench.examples.squared_errors(bench.finalists[trial]) for trial in bests)
    gaps = [errors - first for errors in others]
    close = [gap.mean() <= _CLEARLY_WORSE * gap.std() / np.sqrt(len(gap)) for gap in gaps]
    return [bests[0], *(trial for trial, is_close in zip(bests[1:], close, strict=True) if is_close)]
