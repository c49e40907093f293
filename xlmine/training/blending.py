"""Choosing which trials to average, and with what weights."""

from collections import Counter

from xlmine.stats.metrics import brier
from xlmine.training.trials import Bench, Trial

_ROUNDS = 20


def blend(bench: Bench, most: int) -> list[tuple[Trial, float]]:
    """At most `most` of the finalists with their weights, heaviest first.

    Caruana's ensemble selection: each round adds whichever trial, new or not, most improves the average so far.
    """
    finalists, y = bench.finalists, bench.examples.y
    # Weights chosen on a count of rows fit its luck, and do worse on new rows than those chosen on probabilities.
    loss = bench.loss if bench.goal.metric in ("auc", "log-loss") else lambda average: brier(y, average)
    best = min(finalists, key=lambda trial: trial.loss)
    votes, total = Counter([best]), finalists[best]
    for count in range(2, _ROUNDS + 1):
        chosen = min(finalists if len(votes) < most else votes, key=lambda t: loss((total + finalists[t]) / count))
        votes[chosen] += 1
        total = total + finalists[chosen]
    return [(trial, count / _ROUNDS) for trial, count in votes.most_common()]
