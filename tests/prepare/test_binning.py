import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.needs import public_file
from xlmine import XlmineError, saved
from xlmine.data.columns import Column
from xlmine.prepare.binning import METHODS, Bins, fit_bins, seen_levels


def binned(values, *arguments, kind="numeric", **options):
    values = np.asarray(values, float)
    bins = fit_bins(
        Column("x", kind, whole=bool(np.all(np.nan_to_num(values) % 1 == 0))), values, *arguments, **options
    )
    return bins, bins.codes(values)


@pytest.mark.parametrize("method", ["auto", "equal-width"])
@pytest.mark.parametrize(
    ("name", "edges", "no", "yes"),
    [
        ("SMS", [21, 45.4, 69.8, 94.2, 118.6, 143], [10, 13, 6, 5, 2], [0, 1, 2, 6, 5]),
        ("Voice", [30, 57.4, 84.8, 112.2, 139.6, 167], [18, 9, 7, 2, 0], [2, 4, 5, 0, 3]),
    ],
)
def test_campaign_bins(campaign, method, name, edges, no, yes):
    bins, codes = binned(campaign[name], 5, method)
    assert bins.edges.tolist() == edges
    assert pd.crosstab(campaign["Response"], codes).to_numpy().tolist() == [no, yes]


def test_whole_numbers_get_whole_labels(campaign):
    assert binned(campaign["SMS"])[0].labels == ["21 to 45", "46 to 69", "70 to 94", "95 to 118", "119 to 143"]


def test_bins_hold_their_left_edge_and_the_outer_ones_all_beyond():
    bins, _ = binned([0, 0.45, 0.9], 3, "equal-width")
    assert bins.codes(np.array([-9, 0.29, 0.3, 0.6, 0.9, 9, np.nan])).tolist() == [0, 0, 1, 2, 2, 2, -1]
    assert bins.labels == ["0 to <0.3", "0.3 to <0.6", "0.6 to 0.9"]


def test_an_edge_at_zero_is_zero():
    assert binned([-0.3, 0.2], 5, "equal-width")[0].edges.tolist() == [-0.3, -0.2, -0.1, 0, 0.1, 0.2]


def test_dates_are_labelled_as_dates():
    bins, _ = binned(np.arange(45292, 45313), 2, kind="date")
    assert bins.labels == ["2024-01-01 to 2024-01-10", "2024-01-11 to 2024-01-21"]


def test_few_values_get_a_state_each():
    assert binned([0, 1, 2, 3, 4, 5, 40] * 5)[0].labels == ["0", "1", "2", "3", "4", "5", "40"]


@pytest.mark.parametrize("spike", [0, 50, 999])
@pytest.mark.parametrize("scale", [1, 0.25])
def test_a_value_in_most_rows_has_its_own_bin(spike, scale):
    values = np.array([spike] * 200 + list(range(1, 100))) * scale
    bins, codes = binned(values)
    assert set(values[codes == codes[0]]) == {spike * scale}
    assert bins.labels[codes[0]] == f"{spike * scale:g}"
    assert len(set(codes)) >= 5


def test_a_long_tail_goes_equal_frequency():
    assert np.bincount(binned([*range(99), 1e6])[1]).tolist() == [20] * 5


def test_equal_frequency_shares_out_what_a_common_value_leaves():
    assert np.bincount(binned([0] * 60 + list(range(1, 41)), 5, "equal-frequency")[1]).tolist() == [60, 10, 10, 10, 10]


def test_bank_keeps_the_signal_of_mostly_constant_columns():
    bank = pd.read_csv(public_file("field/bank.csv"), sep=";")
    for name, never in (("pdays", -1), ("previous", 0)):
        bins, codes = binned(bank[name])
        assert np.array_equal(codes == 0, bank[name] == never)
        assert len(bins) == 5


def test_entropy_cuts_where_the_classes_change(campaign):
    values = np.arange(90)
    assert binned(values, 5, "entropy", values // 30 % 2)[0].cuts.tolist() == [29.5, 59.5]
    assert binned(campaign["SMS"], 5, "entropy", (campaign["Response"] == "Yes").to_numpy(int))[0].cuts.tolist() == [
        67.5
    ]


def test_entropy_on_many_values_comes_within_a_thousandth():
    values = np.random.default_rng(0).random(30_000)
    assert binned(values, 5, "entropy", (values > 0.7).astype(int))[0].cuts == pytest.approx(0.7, abs=1e-3)


def test_entropy_keeps_one_weak_cut_in_noise():
    bins, _ = binned(np.arange(100), 5, "entropy", np.arange(100) % 2)
    assert (len(bins), bins.weak) == (2, True)


def test_categories_are_their_own_states():
    column, values = Column("x", "categorical", ("a", "b", "c")), np.array([2, -1, 0], np.int32)
    assert fit_bins(column, values).labels == ["a", "b", "c"]
    assert seen_levels(column, values).codes(np.array([0, 1, 2, -1])).tolist() == [0, -1, 1, -1]


def test_constant_and_empty_columns():
    assert binned([7, 7, np.nan])[0].labels == ["7"]
    assert binned([np.nan])[0].codes(np.array([1.0])).tolist() == [-1]


@pytest.mark.parametrize(
    ("arguments", "message"), [((1,), "from 2 to 100"), ((5, "entropy"), "target"), ((5, "equal-with"), "equal-width")]
)
def test_bad_requests(arguments, message):
    with pytest.raises(XlmineError, match=message):
        binned([1, 2, 3], *arguments)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@given(
    st.lists(st.one_of(st.floats(allow_infinity=False), st.integers(-3, 40), st.just(0)), min_size=2, max_size=60),
    st.integers(2, 40),
)
def test_any_column_that_varies_is_divided_in_order(method, values, count):
    values = np.array(values, float)
    bins, codes = binned(values, count, method, np.arange(len(values)) % 3)
    known = ~np.isnan(values)
    assert np.array_equal(codes >= 0, known)
    assert np.all(np.diff(codes[known][np.argsort(values[known])]) >= 0)
    assert len(set(codes[known])) >= min(len(set(values[known])), 2)
    assert len(set(bins.labels)) == len(bins)
    again = saved.read(Bins, json.loads(json.dumps(saved.write(bins), allow_nan=False)), column=bins.column)
    again.check()
    assert (again.labels, again.codes(values).tolist()) == (bins.labels, codes.tolist())


@pytest.mark.parametrize("method", METHODS)
def test_edges_have_at_most_15_digits(method):
    values = np.random.default_rng(0).lognormal(size=300)
    bins, _ = binned(values, 7, method, (values > 1).astype(int))
    assert bins.edges.tolist() == [float(f"{edge:.15g}") for edge in bins.edges]
