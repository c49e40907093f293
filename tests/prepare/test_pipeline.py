"""Steps as the options of a model."""

import copy
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlmine
from tests.prepare.test_steps import examples_of
from xlmine import catalog
from xlmine.errors import XlmineError
from xlmine.prepare.options import ClassStepOptions
from xlmine.prepare.pipeline import Pipeline, fit_pipeline
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, validate

EVERY_KIND = [
    {"relabel": "c: a=b; x: 3=", "outliers": "cap", "blanks": "mean", "select": 3, "normalise": "z-score"},
    {"outliers": "flag", "outlier_limit": 0.5, "rare": "10%", "pca": 2, "balance": "undersample"},
]


def table(size=120, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.integers(10, size=size).astype(float),
            "c": random.choice([*"abcd"], size, p=[0.5, 0.3, 0.15, 0.05]),
            "z": random.lognormal(size=size),
            "w": random.normal(size=size),
        }
    )
    y = np.where(random.random(size) < 1 / (1 + np.exp(5.5 - 0.6 * frame["x"])), "yes", "no")
    return frame.mask(random.random(frame.shape) < 0.05).assign(y=y)


def test_without_steps_the_examples_are_not_touched():
    examples = examples_of({"x": [1, 2]}, ["a", "b"])
    pipeline, same = fit_pipeline(examples, ClassStepOptions(seed=5))
    assert same is examples and pipeline.apply(examples.rows) is examples.rows and pipeline.to_list() == []


def test_selecting_among_noise_does_not_look_like_skill():
    random = np.random.default_rng(0)
    examples = examples_of(pd.DataFrame(random.normal(size=(60, 200))).add_prefix("x"), ["a", "b"] * 30)
    learner, plan = catalog.learner("logistic"), Plan("cross-validation", folds=5)
    options = learner.options(select=12, select_by="signal-to-noise")
    leaked = validate(Trainer(learner, learner.options(), 1), fit_pipeline(examples, options)[1], plan)
    honest = validate(Trainer(learner, options, 1), examples, plan)
    assert leaked.measures.accuracy > 0.75 and honest.measures.accuracy < 0.63


def test_each_fold_learns_from_its_own_rows_and_is_tested_on_every_other():
    x = np.r_[np.arange(39.0), 1000]
    learner, examples = catalog.learner("logistic"), examples_of({"x": x}, ["a", "a", "a", "b"] * 10)
    options = learner.options(outliers="remove", normalise="min-max", balance="oversample")
    parts = validate(Trainer(learner, options, 1), examples, Plan("cross-validation", folds=4)).parts
    assert sorted(np.concatenate([held.rows.values[0] for _, held in parts])) == x.tolist()
    for model, held in parts:
        own, [step] = np.setdiff1d(x[:-1], held.rows.values[0]), model.pipeline.steps
        assert (step.centre, step.scale) == (own.min(), own.max() - own.min())


@pytest.mark.parametrize("method", ["undersample", "oversample"])
@pytest.mark.parametrize("extra", [0, 300])
def test_balanced_probabilities_are_for_the_real_mix_and_predictions_for_an_equal_one(method, extra):
    frame = pd.concat([table(4000), table(extra).assign(y="third")])
    plain, balanced = (xlmine.fit(frame, "y", "logistic", balance=each) for each in (None, method))
    shares = frame["y"].value_counts(normalize=True).sort_index()
    assert balanced.predict_proba(frame).mean().tolist() == approx(shares.tolist(), abs=0.015)
    assert (balanced.predict(frame) == "yes").mean() > 1.5 * (plain.predict(frame) == "yes").mean()
    assert (balanced.predict(frame) == (balanced.predict_proba(frame) / shares).idxmax(axis=1)).all()


def test_calibration_and_a_cutoff_stand_over_balancing():
    frame = table(2000)
    model = xlmine.fit(frame, "y", "logistic", balance="undersample", calibrate=True, cutoff=0.5)
    assert model.predict_proba(frame)["yes"].mean() == approx((frame["y"] == "yes").mean(), abs=0.015)
    assert model.cutoff == 0.5


def test_dropping_a_whole_class_is_refused():
    frame = pd.DataFrame({"x": [1, 2, 3, None, None], "y": [*"aaabb"]})
    with pytest.raises(XlmineError, match='only one class of "y"'):
        xlmine.fit(frame, "y", blanks="drop")


@pytest.mark.parametrize("options", EVERY_KIND)
def test_a_saved_model_scores_the_same_and_a_damaged_step_is_refused_or_harmless(options):
    frame, new = table(), table(30, 1)
    model = xlmine.fit(frame, "y", "logistic", **options)
    loaded = xlmine.from_json(model.to_json())
    assert loaded.to_json() == model.to_json() and loaded.features == model.features
    assert loaded.predict_proba(new).equals(model.predict_proba(new))
    data, rows, refused = json.loads(model.to_json()), model.read(new), 0
    for index, step in enumerate(data["steps"]):
        for key, value in step.items():
            inner = [[bad, *value[1:]] for bad in (-2, 99, None, 1e308, "x")] if isinstance(value, list) else []
            for bad in [None, -1, 0, 1, 99, 0.5, 1e308, "keep", "w", [], [[]], {}, *inner]:
                damaged = copy.copy(data) | {"steps": [*data["steps"]]}
                damaged["steps"][index] = step | {key: bad}
                try:
                    assert xlmine.from_json(json.dumps(damaged)).probabilities(rows).sum(axis=1) == approx(1)
                except XlmineError:
                    refused += 1
    assert refused > 100


def test_endless_steps_are_refused():
    data = json.loads(xlmine.fit(table(), "y", blanks="mean").to_json())
    with pytest.raises(XlmineError, match="too many steps"):
        xlmine.from_json(json.dumps(data | {"steps": data["steps"] * 1000}))


NUMBERS = st.sampled_from([np.nan, 0, 1, -2.5, 7, 1e-300, 1e15, 1e300, -1e300])
ASKED = {
    "outliers": ["flag", "cap", "remove"],
    "rare": [2],
    "blanks": ["mean", "median", "drop"],
    "normalise": ["min-max", "z-score"],
    "pca": [1, 0.99],
    "select": [1, 2],
    "select_by": ["gini", "signal-to-noise"],
    "balance": ["undersample", "oversample"],
}


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from(["a", "b", "Other", None])), min_size=2, max_size=12),
    st.fixed_dictionaries({}, optional={name: st.sampled_from(values) for name, values in ASKED.items()}),
)
def test_replaying_saved_steps_gives_the_rows_that_were_learned_from(lines, asked):
    frame = pd.DataFrame(lines, columns=["x", "x outlier", "c"]).astype({"x": float, "x outlier": float, "c": object})
    examples = examples_of(frame, [*"pq" * 6][: len(frame)])
    try:
        pipeline, learned = fit_pipeline(examples, ClassStepOptions.of(asked))
    except XlmineError as error:
        assert "would leave" in str(error) or "of numbers" in str(error)
        return
    loaded = Pipeline.from_list(json.loads(json.dumps(pipeline.to_list(), allow_nan=False)), examples.rows.columns)
    assert loaded.outputs == learned.rows.columns and list(loaded.origins) == list(pipeline.origins)
    kept = examples.rows if pipeline.learned_from is None else examples.rows.take(pipeline.learned_from)
    for replayed, values in zip(loaded.apply(kept).values, learned.rows.values, strict=True):
        np.testing.assert_array_equal(replayed, values)
        assert not np.isinf(values).any()


def test_the_worksheet_functions_see_the_prepared_columns():
    from xlmine.excel.functions import answer

    frame = pd.DataFrame({"x": [0, 1, 2, 3, 7, 8, 9, 10], "c": [*"abababcc"], "y": [*"ppppqqqq"]})
    model = xlmine.fit(frame, "y", "naive-bayes", relabel="c: a=b", normalise="min-max", bins=2, binning="equal-width")
    cells = [["x", "c"], [2, "a"], [9, "c"]]
    assert answer("bin", model, cells)[1:] == [["0 to <0.5", "b"], ["0.5 to 1", "c"]]
    assert answer("predict", model, cells)[1:] == [["p"], ["q"]]
