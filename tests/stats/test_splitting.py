import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlmine.data.columns import Column
from xlmine.data.rows import Examples, Rows
from xlmine.stats.seasons import has_seasons
from xlmine.stats.significance import design_effect
from xlmine.stats.splitting import folds_of, holdout_of, latest_folds


def examples(size, groups=None, times=None):
    y = (np.arange(size) % 3 == 0).astype(np.int32)
    return Examples(Rows.blanks((), size), Column("y", "categorical", ("No", "Yes")), y, groups, times)


@given(st.integers(0, 999), st.integers(20, 300), st.integers(1, 12), st.booleans(), st.integers(2, 10))
def test_no_fold_shares_a_group_or_learns_from_the_future(seed, size, each, timed, count):
    random = np.random.default_rng(seed)
    groups = random.permutation(size) % max(size // each, 5)
    times = random.permutation(size) // 4 * 1.0 if timed else None
    table = examples(size, groups, times)
    folds = folds_of(table, count, seed)
    held = np.sum([fold.held for fold in folds], axis=0)
    assert held.max() == 1 and (timed or held.min() == 1)
    for learning, tested in (*folds, holdout_of(table, 0.3, seed)):
        assert learning.any() and tested.any()
        assert not set(groups[learning]) & set(groups[tested])
        assert not timed or times[learning].max() < times[tested].min()


def test_all_the_latest_rows_are_tested_although_every_customer_comes_back():
    folds = latest_folds(examples(1000, np.arange(1000) % 50, np.arange(1000.0)), 0.3, 0)
    assert np.flatnonzero(np.any([fold.held for fold in folds], axis=0)).tolist() == list(range(700, 1000))


def test_rows_of_one_moment_are_divided_at_random():
    assert holdout_of(examples(100, times=np.zeros(100)), 0.3, 0).held.sum() == 30


def test_five_copies_of_each_row_tell_as_much_as_one():
    terms = np.random.default_rng(0).normal(size=200)
    assert design_effect(np.repeat(terms, 5), np.repeat(np.arange(200), 5)) == pytest.approx(5)


@pytest.mark.parametrize("years", [1, 3])
def test_a_trend_is_no_season(years):
    random = np.random.default_rng(0)
    days = random.integers(360 * years, size=2000)
    months, y = days % 360 // 30, days / 360 / years + random.normal(0, 0.5, 2000)
    assert not has_seasons(days * 1.0, months, y)
    assert has_seasons(days * 1.0, months, y + 0.5 * (months == 6))
