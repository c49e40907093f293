import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from xlmine.stats.significance import corrected_t_test, mcnemar_test, wilson_interval

DIFFERENCES = np.array([0.02, 0.01, -0.01, 0.03, 0.02, 0.0, 0.04, 0.01, 0.02, 0.01])


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (5, 5), (34, 50), (2700, 3000)])
def test_the_interval_is_wilsons(right, rows):
    assert wilson_interval(right, rows) == pytest.approx(stats.binomtest(right, rows).proportion_ci(method="wilson"))


def test_without_shared_training_rows_it_is_the_paired_t_test():
    assert corrected_t_test(DIFFERENCES, 0) == pytest.approx(stats.ttest_1samp(DIFFERENCES, 0).pvalue)


def test_the_correction_widens_the_variance_by_the_ratio_of_tested_to_trained_rows():
    t = stats.ttest_1samp(DIFFERENCES, 0).statistic / np.sqrt(1 + 10 / 9)
    assert corrected_t_test(DIFFERENCES, 1 / 9) == pytest.approx(2 * stats.t.sf(t, 9))


def test_differences_without_spread_fall_back_on_their_signs():
    assert corrected_t_test(np.zeros(10), 1 / 9) == corrected_t_test(np.ones(1), 1) == 1
    assert corrected_t_test(np.ones(5), 1 / 4) == pytest.approx(stats.binomtest(5, 5).pvalue)


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (3, 3), (9, 1), (120, 151)])
def test_mcnemar_matches_statsmodels(wins, losses):
    sizes = [20, wins, losses, 7]
    first, second = np.repeat([True, True, False, False], sizes), np.repeat([True, False, True, False], sizes)
    assert mcnemar_test(first, second) == pytest.approx(mcnemar(np.reshape(sizes, (2, 2))).pvalue)
