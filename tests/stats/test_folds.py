import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xlmine.stats.folds import holdout, stratified_folds, stratified_sample

labels = st.lists(st.integers(0, 4), min_size=2, max_size=200).map(np.array)


@given(labels, st.integers(2, 10), st.integers(0, 99))
def test_folds_are_even_overall_and_within_each_class(y, count, seed):
    folds = stratified_folds(y, count, seed)
    for rows in (folds, *(folds[y == code] for code in np.unique(y))):
        assert np.ptp(np.bincount(rows, minlength=count)) <= 1


@given(labels, st.floats(0.01, 0.99), st.integers(0, 99))
def test_a_holdout_is_in_proportion_and_leaves_every_class_to_learn_from(y, share, seed):
    held, counts = holdout(y, share, seed), np.bincount(y)
    assert set(y[~held]) == set(y)
    assert held.any() == (counts.max() > 1)
    assert np.abs(np.bincount(y[held], minlength=len(counts)) - share * counts).max() < 2


@given(labels, st.integers(1, 250))
def test_a_sample_loses_no_class(y, size):
    taken = stratified_sample(y, size)
    assert set(y[taken]) == set(y)
    assert min(size, len(y)) <= len(set(taken)) == len(taken) <= size + 4


def test_the_seed_decides_the_holdout():
    y = np.repeat([0, 1], [900, 100])
    assert np.bincount(y[holdout(y, 0.3, 1)]).tolist() == [270, 30]
    assert np.array_equal(holdout(y, 0.3, 1), holdout(y, 0.3, 1))
    assert not np.array_equal(holdout(y, 0.3, 1), holdout(y, 0.3, 2))


def test_a_sample_of_very_many_rows_is_in_proportion_and_loses_no_class():
    y = np.repeat([0, 1, 3], [240_000, 60_000, 1])
    drawn = stratified_sample(y, 1_000)
    assert np.bincount(y[drawn]).tolist() == [800, 200, 0, 1] and (np.diff(drawn) > 0).all()
