import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.naive_bayes import CategoricalNB

import xlmine
from workbooks.churn import make_churn


def bayes(frame, target, **options):
    return xlmine.from_json(xlmine.fit(frame, target, "naive-bayes", **options).to_json())


def test_credit(credit):
    model = bayes(credit, "Risk", laplace=0, ignore=["Name"])
    assert model.predict_proba(credit)["Good"].tolist() == pytest.approx([0.8182, 0.6923, 0, 0, 0], abs=5e-5)
    for income in (None, "never seen"):
        assert model.predict_proba(credit.assign(Income=income))["Good"][0] == pytest.approx(0.6)
    assert bayes(credit, "Risk", ignore=["Name"]).predict_proba(credit)["Good"][0] == pytest.approx(0.6614, abs=5e-5)


@pytest.mark.parametrize(
    ("options", "expected"), [({"laplace": 0}, 0.6072), ({}, 0.5824), ({"laplace": 0, "numeric": "gaussian"}, 0.5755)]
)
def test_campaign_customer_5(campaign, options, expected):
    assert bayes(campaign, "Response", **options).predict_proba(campaign)["Yes"][4] == pytest.approx(expected, abs=5e-5)


def test_importance_is_mutual_information(campaign):
    importance = bayes(campaign, "Response").predictor.importance()
    assert importance == pytest.approx([0.0683, 0.1103, 0.2822, 0.2012], abs=5e-5)


def test_matches_scikit_learn():
    frame = make_churn(800)[["contract", "channel", "plan", "device", "class"]]
    codes = frame.apply(lambda column: column.cat.codes).to_numpy()
    expected = CategoricalNB(alpha=0.5).fit(codes[:, :-1], codes[:, -1]).predict_proba(codes[:, :-1])
    given = bayes(frame, "class", laplace=0.5, calibrate=False).predict_proba(frame)[["stay", "churn"]]
    np.testing.assert_allclose(given, expected, atol=1e-9)


def test_blanks_are_left_out_of_the_counts():
    frame = pd.DataFrame({"x": ["a", None, None, "a", "b"], "y": list("pppqq")})
    p, q = 3 / 5 * (1 + 1) / (1 + 2), 2 / 5 * (1 + 1) / (2 + 2)
    assert bayes(frame, "y").predict_proba(frame)["p"][0] == pytest.approx(p / (p + q))


def test_an_impossible_row_gets_the_prior_and_a_flag():
    model = bayes(pd.DataFrame({"a": list("xxy"), "b": list("uuv"), "y": list("ppq")}), "y", laplace=0)
    cases = pd.DataFrame({"a": ["x", "x"], "b": ["v", "u"]})
    assert model.predict_proba(cases)["p"].tolist() == pytest.approx([2 / 3, 1])
    assert model.predictor.impossible(model.read(cases)).tolist() == [True, False]


@pytest.mark.parametrize(("rows", "tolerance"), [(200, 1e-9), (3000, 0.005)])
def test_kernel_density_is_john_and_langleys(rows, tolerance):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    frame = pd.DataFrame({"x": rng.normal(y * rng.choice([-2, 2], rows)), "y": y})
    model, points = bayes(frame, "y", numeric="kernel", calibrate=False), np.linspace(-2, 2, 9)
    groups = [frame.x[y == k].to_numpy() for k in (0, 1)]
    joint = np.array([norm.pdf(points[:, None], g, np.ptp(frame.x) / len(g) ** 0.5).sum(axis=1) for g in groups]).T
    given = model.predict_proba(pd.DataFrame({"x": points}))
    np.testing.assert_allclose(given, joint / joint.sum(axis=1, keepdims=True), atol=tolerance)
    assert "your data" in model.predictor.notes()[0]


def test_a_class_without_spread_is_not_infinitely_narrow():
    model = bayes(pd.DataFrame({"x": [1, 1, 1, 2, 3, 4], "y": list("pppqqq")}), "y", numeric="gaussian")
    assert model.predictor.nodes[0].deviations.tolist() == pytest.approx([1 / 6, 1])


def test_thousands_of_inputs_do_not_underflow():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 1500))).add_prefix("x").assign(y=["p", "q"] * 10)
    assert bayes(frame, "y").predict(frame).tolist() == frame["y"].tolist()
