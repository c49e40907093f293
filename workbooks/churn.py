"""A seeded, synthetic customer table: 12 numeric and 8 categorical inputs, and a two-valued `class`."""

import numpy as np
import pandas as pd


def make_churn(n, seed=0, luck=1.0):
    """`luck` scales the part of churn that no input explains."""
    rng = np.random.default_rng(seed)

    def pick(levels, skew=1.0):
        weight = 1 / np.arange(1, len(levels) + 1) ** skew
        return pd.Categorical.from_codes(rng.choice(len(levels), n, p=weight / weight.sum()), levels)

    def numbered(prefix, count):
        return [f"{prefix}{i:02}" for i in range(count)]

    tenure = np.minimum(rng.gamma(1.5, 20, n), 120).astype(int) + 1
    charge = rng.gamma(7, 9, n).round(2)
    d = pd.DataFrame(
        {
            "age": rng.normal(45, 15, n).clip(18, 90).astype(int),
            "tenure_months": tenure,
            "products": 1 + rng.binomial(5, 0.25, n),
            "support_calls": rng.negative_binomial(2, 0.55, n),
            "late_payments": rng.poisson(0.2 + tenure / 80),
            "logins": rng.negative_binomial(3, 0.15, n),
            "monthly_charge": charge,
            "total_spend": (charge * tenure * rng.lognormal(0, 0.1, n)).round(2),
            "income": rng.lognormal(10.8, 0.5, n).round(2),
            "data_gb": rng.lognormal(2, 1, n).round(3),
            "call_minutes": rng.gamma(2, 150, n).round(1),
            "engagement": rng.beta(2, 3, n).round(6),
            "autopay": pick(["yes", "no"], 0.5),
            "contract": pick(["monthly", "one_year", "two_year"]),
            "payment": pick(["card", "debit", "transfer", "cheque"]),
            "channel": pick(["web", "store", "phone", "partner", "app"]),
            "plan": pick(numbered("plan", 8)),
            "occupation": pick(numbered("job", 12), 0.5),
            "device": pick(numbered("device", 25)),
            "state": pick(numbered("state", 50), 0.7),
        }
    )
    monthly, manual = d.contract == "monthly", d.autopay == "no"
    logit = (
        -1.0
        + 0.7 * monthly
        - 0.015 * tenure
        + 0.012 * (charge - 63)
        - 2.0 * (d.engagement - 0.4)
        - 0.25 * d.products
        + 1.4 * (monthly & (d.support_calls >= 3))
        + 0.6 * manual * d.late_payments
        + 1.2 * ((tenure < 12) & (charge > 75))
        + 0.9 * ((d.age < 30) & (d.data_gb > 15))
        - 0.4 * (np.log(d.income) - 10.8)
        + 0.4 * np.sin(2.4 * d.state.cat.codes.astype(float))
        + 0.4 * np.cos(1.7 * d.plan.cat.codes.astype(float))
    )
    d["class"] = pd.Categorical.from_codes((rng.logistic(scale=luck, size=n) < logit).astype(int), ["stay", "churn"])
    for name in ["age", "income", "data_gb", "payment", "occupation"]:
        d[name] = d[name].mask(rng.random(n) < 0.02)
    return d
