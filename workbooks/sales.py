"""Made-up monthly sales of a garden centre, to forecast."""

import numpy as np
import pandas as pd

# Each product's first level, its growth a year, and the month in which it sells best and by how much.
PRODUCTS = {"Plants": (42_000, 0.08, 5, 0.45), "Tools": (18_000, 0.02, 4, 0.2), "Firewood": (9_000, -0.05, 12, 0.7)}


def sales() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    months = pd.date_range("2021-01-01", periods=60, freq="MS")
    table = {"Month": months.strftime("%Y-%m")}
    for name, (level, growth, best, swing) in PRODUCTS.items():
        season = 1 + swing * np.cos((months.month.to_numpy() - best) * np.pi / 6)
        drift = np.exp(random.normal(growth / 12, 0.01, len(months)).cumsum())
        table[name] = (level * season * drift * random.normal(1, 0.04, len(months))).round()
    return {"Sales": pd.DataFrame(table)}
