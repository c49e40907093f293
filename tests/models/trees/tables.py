"""Seeded tables for the tree tests."""

import numpy as np
import pandas as pd

SINGLE_TREES = ["cart", "c45", "c50", "chaid", "id3"]


def numbers(rows, classes, seed=0, columns=4):
    """No two values are equal, even in the single precision that scikit-learn uses."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({f"x{i}": random.permutation(rows) * 0.25 for i in range(columns)})
    signal = (frame["x0"] + frame["x1"] * (frame["x2"] > rows / 10)) / rows * 4 + random.normal(0, 0.4, rows)
    return frame.assign(y=pd.qcut(signal, classes, labels=False))


def mixed(rows, classes=2, seed=0):
    """Every kind of input, each with blanks."""
    random = np.random.default_rng(seed)
    sizes = ["S", "M", "L", "XL", "XXL"]
    frame = pd.DataFrame(
        {
            "amount": random.normal(50, 20, rows).round(1),
            "visits": random.poisson(2, rows).astype(float),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "region": pd.Categorical(random.choice(list("abcdefg"), rows)),
            "size": pd.Categorical(random.choice(sizes, rows), sizes, ordered=True),
        }
    )
    signal = frame["amount"] / 20 + frame["region"].isin(["b", "e"]) * 2 + frame["size"].cat.codes * 0.6
    signal += (frame["joined"].dt.year > 2020) + random.normal(0, 0.7, rows)
    inputs = frame.mask(random.random(frame.shape) < 0.1)
    signal += inputs["visits"].isna() * 3
    return inputs.assign(y=pd.qcut(signal, classes, labels=False).map("c{}".format))


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))
