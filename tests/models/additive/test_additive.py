"""The additive model recovers effects that are known, and obeys the directions that it is given."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xlmine
from xlmine import XlmineError
from xlmine.data.selection import select
from xlmine.models.additive import fitting

REGIONS = {"North": 2.0, "South": -1.0, "East": -1.0, "West": 0.0}


def table(rows=2000):
    """The true score is a wave in age, a step for region, a bonus for a blank income, and nothing for `idle`."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.uniform(0, 6, rows),
            "region": random.choice(list(REGIONS), rows),
            "income, net": np.where(random.random(rows) < 0.2, np.nan, random.lognormal(size=rows)),
            "idle": random.normal(size=rows),
        }
    )
    return frame, 2 * np.sin(frame["age"]) + frame["region"].map(REGIONS) + 1.5 * frame["income, net"].isna()


def along_age(model, frame):
    rows = frame.iloc[[0] * 50].assign(age=np.linspace(0, 6, 50))
    return (model.predict_proba(rows)["yes"] if model.has_probabilities else model.predict(rows)).to_numpy()


@pytest.fixture(scope="module")
def estimator():
    frame, truth = table()
    noise = np.random.default_rng(1).normal(size=len(frame))
    return xlmine.fit(frame.assign(y=1000 + 100 * (truth + noise)), "y", "additive", task="estimate")


def test_it_recovers_an_amounts_effects(estimator):
    frame, truth = table()
    # Unsmoothed, its 60 or so parameters would give an error of 100 x sqrt(60 / 2000).
    assert np.sqrt(np.mean((estimator.predict(frame) - 1000 - 100 * truth) ** 2)) < 17


def test_its_reasons_are_the_effects_that_add_up_to_the_estimate(estimator):
    frame = table(20)[0]
    rows, additive = estimator.read(frame), estimator.predictor
    effects = additive.contributions(rows, np.zeros(20, int))
    np.testing.assert_allclose(additive.starts[0] + effects.sum(axis=1), estimator.predict(frame))
    north = estimator.reasons(frame)[frame["region"] == "North"].iloc[0]
    assert float(re.search(r"region = North \((.+?)\)", north)[1]) == pytest.approx(200, abs=15)


def test_one_wild_value_changes_little(estimator):
    frame = table(1)[0]
    assert estimator.predict(frame.assign(age=6e6)).item() == estimator.predict(frame.assign(age=6.0)).item()


@pytest.mark.parametrize("classes", [2, 3])
def test_it_recovers_probabilities(classes):
    frame, truth = table()
    odds = np.column_stack([np.ones(len(frame)), np.exp(truth), np.exp(-truth)][:classes])
    chances = odds / odds.sum(axis=1, keepdims=True)
    y = (np.random.default_rng(1).random(len(frame))[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    model = xlmine.fit(frame.assign(y=np.array(list("abc"))[y]), "y", "additive")
    assert np.abs(model.predict_proba(frame).to_numpy() - chances).mean() < 0.03


@pytest.mark.parametrize(("option", "sign"), [("rising", 1), ("falling", -1)])
@pytest.mark.parametrize("answers", [("no", "yes"), ("z", "yes"), (0.0, 1.5)], ids=["second", "first", "amount"])
def test_an_effect_can_be_made_only_to_rise_or_fall(option, sign, answers):
    frame, truth = table(400)
    truth += sign * 1.5 * frame["age"] - 4.5 * sign
    settings = {"task": "estimate"} if answers[0] == 0 else {"positive": "yes"}
    frame["y"] = np.where(truth > 0, answers[1], answers[0])
    held = xlmine.fit(frame, "y", "additive", **settings, **{option: "income, net, AGE"})
    steps = sign * np.diff(along_age(held, frame))
    assert steps.min() >= -1e-12 and steps.sum() > 0.3


@pytest.mark.parametrize(
    ("options", "says"),
    [({"rising": "region"}, "no order"), ({"rising": "age", "falling": "age"}, "both"), ({"rising": "ag"}, '"age"')],
)
def test_a_direction_that_makes_no_sense_is_refused(options, says):
    frame, truth = table(50)
    with pytest.raises(XlmineError, match=says):
        xlmine.fit(frame.assign(y=truth > 0), "y", "additive", **options)


def test_copies_of_a_row_are_no_more_evidence_than_the_row():
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(40, 4)), columns=[*"abc", "y"])
    examples = select(people.loc[people.index.repeat(20)], "y", numeric_target=True).examples
    alone, grouped = (
        fitting.fit(replace(examples, groups=groups), fitting.AdditiveOptions()).predict(examples.rows).std()
        for groups in (None, np.repeat(np.arange(40), 20))
    )
    assert grouped < 0.3 < alone
