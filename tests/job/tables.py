"""Seeded tables for the tests of whole jobs."""

import numpy as np
import pandas as pd


def customers(size=300, seed=0):
    """With blanks, an outlier and a rare plan, so that every preparation step has something to do."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Customer ID": np.arange(1, size + 1),
            "Age": random.integers(18, 80, size).astype(float),
            "Spend": np.round(random.gamma(4, 300, size), 2),
            "Plan": random.choice(["A", "B", "C", "Odd"], size, p=[0.4, 0.3, 0.28, 0.02]).astype(object),
        }
    )
    pull = (frame["Age"] - 50) / 15 + (frame["Spend"] - 1200) / 600 + (frame["Plan"] == "B") + random.normal(size=size)
    frame["Left"] = np.where(pull > 1.2, "Yes", "No")
    frame.loc[3, "Spend"] = 20_000
    frame.loc[5::17, "Age"], frame.loc[7::19, "Plan"] = np.nan, None
    return frame


def noise(size=600, columns=3, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(1, 999, (size, columns)), columns=[f"N{index}" for index in range(columns)])
    return frame.assign(Bought=np.where(random.random(size) < 0.3, "Yes", "No"))
