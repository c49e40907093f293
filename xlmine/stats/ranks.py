"""Values as ranks, on which one wild value has no more say than any other."""

import numpy as np


def standard_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks scaled to mean 0 and variance 1. Ties share their rank, and a blank is 0."""
    if values.dtype == bool:
        ranks = values - values.mean()
    else:
        known = values == values
        _, place, counts = np.unique(values[known], return_inverse=True, return_counts=True)
        ranks = np.zeros(len(values))
        ranks[known] = (np.cumsum(counts) - counts / 2 - len(place) / 2)[place]
    return ranks / (ranks.std() or 1)
