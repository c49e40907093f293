import json

import numpy as np
import pandas as pd
import pytest

import xlmine
from xlmine import catalog, learning
from xlmine.training.validation import Plan, validate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def houses(size, seed, spread):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"Area": random.uniform(50, 250, size), "Sale": random.choice(["Agent", "Auction"], size)})
    usual = 2 * frame["Area"]
    errors = {
        "even": 20 * random.normal(size=size),
        "skewed, with the price": usual * (random.lognormal(0, 0.3, size) - 1),
        "with an input": np.where(frame["Sale"] == "Auction", 25, 5) * random.normal(size=size),
    }
    return frame.assign(Price=usual + errors[spread])


@pytest.mark.parametrize("spread", ["even", "skewed, with the price", "with an input"])
def test_ranges_hold_their_share_of_new_rows_in_every_part(spread):
    model = xlmine.from_json(xlmine.fit(houses(12_000, 0, spread), "Price", "linear").to_json())
    new = houses(9_000, 1, spread)
    for share in (0.5, 0.9):
        low, high = model.bounds(model.read(new), share)
        held = new["Price"].between(low, high)
        for parts in (pd.qcut(new["Area"], 3), new["Sale"]):
            assert held.groupby(parts).mean().tolist() == pytest.approx([share] * parts.nunique(), abs=0.04)
    if spread == "even":
        assert np.mean(high - low) == pytest.approx(2 * 1.645 * 20, rel=0.05)


@pytest.mark.parametrize(("algorithm", "options"), [("knn", {"k": 1}), ("auto", {"algorithms": "knn", "trials": 1})])
def test_a_model_that_memorises_still_has_honest_ranges(algorithm, options):
    model = xlmine.fit(houses(1_000, 0, "even"), "Price", algorithm, task="estimate", **options)
    new = houses(3_000, 1, "even")
    assert new["Price"].between(*model.bounds(model.read(new), 0.9)).mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("plan", [Plan(), Plan("none")])
def test_a_small_table_lends_all_its_rows_to_the_ranges(plan):
    data, learner = (
        learning.training_data(houses(600, 0, "even"), "Price", numeric_target=True),
        catalog.learner("linear", "estimate"),
    )
    trainer = data.trainer(learner, learner.options())
    coverage = learning.finish(trainer, data, validate(trainer, data.examples, plan)).coverage
    assert (coverage.rows, coverage.held) == (600, pytest.approx(0.9, abs=0.03))


@pytest.mark.parametrize(
    "damage", [{"errors": [[0.0]]}, {"floor": 5}, {"widenings": [{"feature": 9, "cuts": [], "factors": [1]}]}]
)
def test_damaged_ranges_are_refused(damage):
    data = xlmine.fit(houses(60, 0, "even"), "Price", "linear").to_dict()
    data["ranges"] |= damage
    with pytest.raises(xlmine.XlmineError, match="damaged"):
        xlmine.from_json(json.dumps(data))
