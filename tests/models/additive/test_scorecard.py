"""The scorecard against calculations by hand."""

import math

import numpy as np
import pandas as pd
import pytest

import xlmine
from xlmine import XlmineError

COUNTS = {"Owner": (900, 50), "Renter": (500, 100), None: (100, 100)}
"""Good and bad rows."""


def homes():
    rows = [
        (home, y)
        for home, counts in COUNTS.items()
        for y, n in zip(("Good", "Bad"), counts, strict=True)
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["Home", "y"])


def points(model, **columns):
    return model.predictor.points(model.read(pd.DataFrame(columns)))


def test_weights_of_evidence_and_information_value():
    classing = xlmine.fit(homes(), "y", "scorecard").predictor.characteristics[0].classing
    evidence = [math.log(good / 1500 / (bad / 250)) for good, bad in COUNTS.values()]
    assert classing.evidence == pytest.approx(evidence)
    gaps = [good / 1500 - bad / 250 for good, bad in COUNTS.values()]
    assert classing.information == pytest.approx(np.dot(gaps, evidence))


@pytest.mark.parametrize("scale", [{}, {"base_score": 500, "base_odds": 10, "pdo": 40}])
def test_whole_points_follow_the_scale(scale):
    base, odds, pdo = ({"base_score": 600, "base_odds": 50, "pdo": 20} | scale).values()
    model = xlmine.fit(homes(), "y", "scorecard", **scale)
    scores = points(model, Home=[*COUNTS, "Boat"])
    assert scores.dtype.kind == "i"
    by_hand = [base + pdo * math.log2(good / bad / odds) for good, bad in [*COUNTS.values(), (1500, 250)]]
    assert scores == pytest.approx(by_hand, abs=pdo / 10)
    chances = model.predict_proba(pd.DataFrame({"Home": [*COUNTS, "Boat"]}))["Bad"]
    np.testing.assert_allclose(chances, 1 / (1 + odds * 2 ** ((scores - base) / pdo)))


def test_the_class_of_interest_has_the_low_scores():
    assert np.diff(points(xlmine.fit(homes(), "y", "scorecard", positive="Good"), Home=list(COUNTS))).min() > 0


@pytest.mark.parametrize(("options", "sign"), [({}, 1), ({"falling": "Age"}, 1), ({"rising": "Age"}, -1)])
def test_a_numbers_points_go_one_way_in_bins_that_are_large_enough(options, sign):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 3000)
    frame = pd.DataFrame({"Age": age, "y": random.random(3000) < 0.05 + ((age - 58) / 55) ** 2})
    model = xlmine.fit(frame, "y", "scorecard", **options)
    steps = sign * np.diff(points(model, Age=range(18, 80)))
    assert steps.min() >= 0
    if sign > 0:
        sizes = model.predictor.characteristics[0].classing.counts.sum(axis=1)
        assert 3 <= len(sizes) <= 8 and sizes.min() >= 90 and sizes.sum() == 3000


def test_the_reasons_are_the_points_lost():
    model = xlmine.fit(homes(), "y", "scorecard")
    owner, renter = points(model, Home=["Owner", "Renter"])
    reasons = model.reasons(pd.DataFrame({"Home": ["Owner", "Renter"]})).tolist()
    assert reasons == ["It has the most points on every line", f"Points lost: Home = Renter ({owner - renter})"]


def test_three_classes_are_refused():
    with pytest.raises(XlmineError, match="two classes"):
        xlmine.fit(pd.DataFrame({"x": [1, 2, 3] * 5, "y": list("abc") * 5}), "y", "scorecard")
