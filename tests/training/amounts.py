"""Small tables whose amounts and groups are known."""

import numpy as np
import pandas as pd


def houses(size=240, seed=0):
    """Price is 2 per unit of Area, less 1.5 a year, plus the town's premium and noise of 25. Bay is the commonest."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Area": random.normal(120, 30, size).round(1),
            "Age": random.integers(0, 60, size),
            "Town": np.resize(["Bay", "Hill", "Vale", "Bay"], size),
        }
    )
    premium = frame["Town"].map({"Bay": 60, "Hill": 20, "Vale": 0})
    return frame.assign(
        Price=(100 + 2 * frame["Area"] - 1.5 * frame["Age"] + premium + random.normal(0, 25, size)).round(1)
    )


def segments(sizes=(90, 60, 30), seed=0):
    """Three groups, in order: the young, the old who spend little, and the old who spend much, by phone."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(3), sizes)
    return pd.DataFrame(
        {
            "Age": (np.array([25, 65, 60])[group] + random.normal(0, 3, len(group))).round(),
            "Spend": (np.array([200, 150, 900])[group] + random.normal(0, 40, len(group))).round(2),
            "Channel": np.where((group == 2) ^ (random.random(len(group)) < 0.05), "Phone", "Web"),
        }
    )
