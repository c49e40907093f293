"""Choosing which trials to average, and with what weights."""

from collections import Counter
from functools import partial

from xlmine.training.trials import Bench, Trial

_ROUNDS = 20


def blend(bench: Bench, most: int) -> list[tuple[Trial, float]]:
    """At most `most` of the finalists with their weights, heaviest first.

    Caruana's ensemble selection: each round adds whichever trial, new or not, most improves the average so far.
    """
    finalists = bench.finalists
    loss = partial(bench.goal.blending_loss, bench.examples.y)
    best = min(finalists, key=lambda trial: trial.loss)
    votes, total = Counter([best]), finalists[best]
    for count in range(2, _ROUNDS + 1):
        chosen = min(finalists if len(votes) < most else votes, key=lambda t: loss((total + finalists[t]) / count))
        votes[chosen] += 1
        total = total + finalists[chosen]
    return [(trial, count / _ROUNDS) for trial, count in votes.most_common()]
