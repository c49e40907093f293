"""Each step against values worked out by hand, or against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from xlmine.data.encoding import describe, encode
from xlmine.data.rows import Examples
from xlmine.errors import XlmineError
from xlmine.prepare.options import ClassStepOptions, parse_fill, parse_relabelling
from xlmine.prepare.pipeline import fit_pipeline, fit_steps
from xlmine.prepare.ranking import signal_to_noise
from xlmine.quantities import parse_count_or_share

NAN = float("nan")


def rows_of(data):
    frame = pd.DataFrame(data)
    return encode(frame, [describe(frame[name]) for name in frame]).rows


def examples_of(data, y):
    target = rows_of({"y": y})
    return Examples(rows_of(data), target.columns[0], target.values[0])


def plain(rows):
    return {
        c.name: [
            None if blank else v if c.is_numeric else c.levels[v] for v, blank in zip(x, rows.blank(i), strict=True)
        ]
        for i, (c, x) in enumerate(zip(rows.columns, rows.values, strict=True))
    }


def prepared(data, new=None, **options):
    """The training rows after the steps or, if there are any, the `new` ones."""
    rows = rows_of(data)
    pipeline, done = fit_steps(rows, ClassStepOptions.of(options))
    return plain(done if new is None else pipeline.apply(encode(pd.DataFrame(new), rows.columns).rows))


def test_normalising_by_hand():
    data = {"x": [2, 4, NAN, 9], "c": list("abab"), "same": [5] * 4}
    done = prepared(data, normalise="min-max")
    assert done == {"x (0 to 1)": approx([0, 2 / 7, None, 1]), "c": list("abab"), "same": [5] * 4}
    assert prepared(data, normalise="z-score")["x (z-score)"] == approx([-3 / 13**0.5, -1 / 13**0.5, None, 4 / 13**0.5])
    assert prepared(data, data | {"x": [16] * 4}, normalise="min-max")["x (0 to 1)"] == [2] * 4


def test_min_max_matches_scikit_learn():
    x = np.random.default_rng(0).lognormal(size=(50, 1))
    assert prepared({"x": x[:, 0]}, normalise="min-max")["x (0 to 1)"] == approx(
        MinMaxScaler().fit_transform(x)[:, 0], abs=1e-10
    )


def test_blanks_are_filled_or_dropped():
    data = {"x": [1, 2, 9, NAN], "c": [None, "b", "a", "b"]}
    assert prepared(data, blanks="mean") == {"x": [1, 2, 9, 4], "c": list("bbab")}
    assert prepared(data, blanks="median")["x"] == [1, 2, 9, 2]
    assert prepared(data, blanks="drop") == {"x": [2, 9], "c": ["b", "a"]}
    assert prepared(data, data, blanks="drop") == plain(rows_of(data))
    assert prepared(data, fill="x=0, c=Unknown", blanks="mean") == {"x": [1, 2, 9, 0], "c": ["Unknown", *"bab"]}
    assert prepared({"x": [1, 2, 6]}, {"x": [NAN]}, blanks="median") == {"x": [2]}


def test_a_date_is_filled_with_a_whole_day():
    dates = pd.to_datetime(["2024-01-01", "2024-01-04", None])
    assert prepared({"d": dates}, blanks="mean", normalise="z-score") == {"d": [45292, 45295, 45293]}


def test_outliers_by_the_quartiles():
    # QUARTILE.INC gives 3 and 7, so the limits are -3 and 13.
    data = {"x": [-3, 2, 3, 4, 5, 6, 7, 13, 50, NAN]}
    assert prepared(data, outliers="cap")["x"] == [-3, 2, 3, 4, 5, 6, 7, 13, 13, None]
    assert prepared(data, outliers="flag")["x outlier"] == ["No"] * 8 + ["Yes", "No"]
    assert prepared(data, outliers="remove")["x"] == [-3, 2, 3, 4, 5, 6, 7, 13, None]
    assert prepared(data, {"x": [-9, 99]}, outliers="cap", outlier_limit=1)["x"] == [-1, 11]


def test_outliers_by_z_score_and_before_blanks_are_filled():
    # The mean is 2 and the standard deviation 4.
    data = {"x": [0, 0, 0, 8, NAN]}
    assert prepared(data, outliers="cap", outlier_rule="z-score", outlier_limit=1)["x"] == [0, 0, 0, 8, None]
    data = {"x": [-1, 0, 1, 8, NAN]}
    top = 2 + (50 / 3) ** 0.5
    done = prepared(data, outliers="cap", outlier_rule="z-score", outlier_limit=1, blanks="mean")
    assert done["x"] == approx([-1, 0, 1, top, top / 4])


def test_a_column_that_is_mostly_one_value_is_not_flattened():
    rows = rows_of({"x": [0] * 10 + [5, 900]})
    pipeline, done = fit_steps(rows, ClassStepOptions(outliers="cap"))
    assert plain(done) == plain(rows)
    assert '"x"' in pipeline.record.warnings[0]


def test_rare_categories():
    data = {"c": [*"aaaaaaabbc"]}
    assert prepared(data, rare="20%")["c"] == [*"aaaaaaabb", "Other"]
    assert prepared(data, rare=3)["c"] == [*"aaaaaaa", *["Other"] * 3]
    assert prepared(data, rare=2, outliers="remove")["c"] == [*"aaaaaaabb"]
    assert prepared(data, rare=2, outliers="flag")["c outlier"] == ["No"] * 9 + ["Yes"]
    assert prepared(data, rare=8) == data
    assert prepared({"c": ["other"] * 5 + ["z"]}, rare=2)["c"] == ["other"] * 6


def test_relabelling_renames_merges_swaps_and_blanks():
    data = {"c": ["a", "b", "c", "d", None], "n": [1, 2, 999, 4, 5]}
    done = prepared(data, relabel="C: A=b, b=a, c=a, d=, (blank)=none; n: 999=, 1=2, 2=1")
    assert done == {"c": ["b", "a", "a", None, "none"], "n": [2, 1, None, 4, 5]}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("Pay: <=50K=Low, >50K=High", {"Pay": {"<=50K": "Low", ">50K": "High"}}),
        (
            "Name: Smith, John=Smith;Time: 10:30=Morning",
            {"Name": {"Smith, John": "Smith"}, "Time": {"10:30": "Morning"}},
        ),
        ('{"a: b": {"x=y": "1,2", "z": null}}', {"a: b": {"x=y": "1,2", "z": ""}}),
        ({"n": {1.0: True}}, {"n": {"1": "TRUE"}}),
    ],
)
def test_relabelling_as_people_write_it(given, meant):
    assert parse_relabelling(given) == meant == parse_relabelling(meant)


def test_amounts_and_values_as_people_write_them():
    assert [parse_count_or_share("It", given) for given in ("3", 3.0, "90%", " 0.5 ", "1 %")] == [3, 3, 0.9, 0.5, 0.01]
    assert parse_fill("Children=0; Region = Not known") == {"Children": "0", "Region": "Not known"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"relabel": "a=b"}, "Write the column, a colon"),
        ({"relabel": "c: a"}, "cannot be read"),
        ({"relabel": "{broken"}, "cannot be read"),
        ({"relabel": "d: a=b"}, 'no column "d"'),
        ({"relabel": "c: aa=b"}, 'Did you mean "a"'),
        ({"relabel": "x: 4=low"}, "read it as categorical"),
        ({"fill": "x=lots"}, "cannot be filled"),
        ({"fill": "x="}, "column=value"),
        ({"pca": "101%"}, "a whole number, such as 5, or a share"),
        ({"pca": 2.5}, "whole number"),
        ({"pca": 1}, "this has 1"),
        ({"rare": -1}, "rare categories"),
        ({"outlier_limit": 2}, "flag, cap or remove"),
        ({"blanks": "drop"}, 'would leave 1 row. Fill the blanks instead, or leave out "x"'),
        ({"select": 1}, "about a target"),
    ],
)
def test_mistakes_are_explained(options, words):
    with pytest.raises(XlmineError, match=words):
        prepared({"x": [4, NAN, NAN], "c": list("aab")}, **options)


@pytest.mark.parametrize("shape", [(200, 6), (5, 9)])
def test_components_match_scikit_learn(shape):
    from sklearn.decomposition import PCA

    random = np.random.default_rng(0)
    x = random.normal(size=shape) @ random.normal(size=(shape[1],) * 2) * np.logspace(-3, 6, shape[1]) + 1000
    peer = PCA(3, svd_solver="full").fit(z := StandardScaler().fit_transform(x))
    pipeline, done = fit_steps(rows_of(pd.DataFrame(x).add_prefix("x")), ClassStepOptions(pca=3))
    found, scores = pipeline.record.analysis, np.column_stack(done.values)
    assert done.names == ["PC1", "PC2", "PC3"]
    assert found.shares[:3] == approx(peer.explained_variance_ratio_)
    assert found.weights == approx(peer.components_.T, abs=1e-7)
    # scikit-learn's z-scores divide by n, and Excel's by n - 1.
    assert scores == approx(peer.transform(z) * (1 - 1 / len(x)) ** 0.5, abs=1e-7)
    assert found.loadings == approx(np.corrcoef(x.T, scores.T)[: shape[1], shape[1] :], abs=1e-7)
    by_share = fit_steps(rows_of(pd.DataFrame(x).add_prefix("x")), ClassStepOptions(pca=0.9))[1]
    assert len(by_share.columns) == PCA(0.9, svd_solver="full").fit(z).n_components_


def test_components_by_hand():
    # A correlation of 0.8 gives the eigenvalues 1.8 and 0.2.
    pipeline, done = fit_steps(
        rows_of({"a": [1, 2, 3, 4], "PC1": [*"uvuv"], "b": [10, 30, 20, 40]}), ClassStepOptions(pca=1)
    )
    assert pipeline.record.analysis.variances == approx([1.8, 0.2])
    assert plain(done) == {"PC1": [*"uvuv"], "PC1 (2)": approx([-(2.7**0.5), 0, 0, 2.7**0.5])}


def test_collinear_columns_give_no_component_of_rounding_error():
    pipeline, done = fit_steps(rows_of({"a": [1, 2, 4], "b": [0.1, 0.2, 0.4]}), ClassStepOptions(pca=2))
    assert done.names == ["PC1"]
    assert "only 1 principal component" in pipeline.record.warnings[0]


def test_signal_to_noise_by_hand():
    data = {
        "x": [1, 2, 3, 6, 8, 10],
        "c": [*"uuvvvv"],
        "half": [1, 3, NAN, 5, 7, NAN],
        "same": [1] * 6,
        "all": [*"pppqqq"],
    }
    ratios = signal_to_noise(examples_of(data, [*"aaabbb"]))
    assert ratios == approx([6 / 3, (2 / 3) / (1 / 3) ** 0.5, 4 / (2 * 2**0.5) * 4 / 6, 0, 1e6])


@pytest.mark.parametrize(
    ("measure", "best"),
    [("gain", "SMS"), ("gain-ratio", "Voice"), ("gini", "SMS"), ("chi-square", "SMS"), ("signal-to-noise", "SMS")],
)
def test_selection_follows_the_worked_weights(campaign, measure, best):
    examples = examples_of(campaign[["Gender", "Profession", "Voice", "SMS"]], campaign["Response"])
    assert fit_pipeline(examples, ClassStepOptions(select=1, select_by=measure))[1].rows.names == [best]


@pytest.mark.parametrize("measure", ["chi-square", "signal-to-noise"])
def test_selection_for_an_amount(measure):
    random = np.random.default_rng(0)
    data = {"noise": random.normal(size=300), "x": random.normal(size=300), "c": random.choice([*"ab"], 300)}
    examples = examples_of(data, data["x"] + 2 * (data["c"] == "a"))
    assert fit_pipeline(examples, ClassStepOptions(select=2, select_by=measure))[1].rows.names == ["x", "c"]


def test_balancing_repeats_rows_evenly():
    examples = examples_of({"x": range(10)}, [*"aaaaaaabbb"])
    fewer = fit_pipeline(examples, ClassStepOptions(balance="undersample"))[1]
    assert fewer.class_counts().tolist() == [3, 3] and len(set(fewer.rows.values[0])) == 6
    more = fit_pipeline(examples, ClassStepOptions(balance="oversample"))[1]
    assert sorted(np.bincount(more.rows.values[0].astype(int))) == [1] * 7 + [2, 2, 3]
    assert (more.y == (more.rows.values[0] > 6)).all()


def test_filling_a_mostly_blank_column_is_warned_of():
    pipeline, _ = fit_steps(rows_of({"x": [4, NAN, NAN], "z": [1, 2, NAN]}), ClassStepOptions(blanks="mean"))
    assert [text.split(" was")[0] for text in pipeline.record.warnings] == ['Over half of "x"']
