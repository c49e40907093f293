import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from xlmine.stats import information

PROFESSION = np.array([[20, 2], [16, 12]])


def test_the_campaign_root():
    assert information.gini(np.array([36, 14])) == pytest.approx(0.4032)
    assert information.entropy(np.array([36, 14])) == pytest.approx(0.8555, abs=5e-5)


def test_profession_by_response():
    assert information.gini_improvement(PROFESSION) == pytest.approx(0.0562, abs=5e-5)
    assert information.mutual_information(PROFESSION) == pytest.approx(0.1103, abs=5e-5)
    assert information.gain_ratio(PROFESSION) == pytest.approx(0.1115, abs=5e-5)
    np.testing.assert_allclose(information.expected_counts(PROFESSION), [[15.84, 6.16], [20.16, 7.84]])
    statistic, freedom = information.chi_square(PROFESSION)
    assert (statistic, freedom) == (pytest.approx(6.968, abs=5e-4), 1)
    assert np.exp(information.chi_square_log_p(statistic, freedom)) == pytest.approx(0.0083, abs=5e-5)


def test_batches_agree_with_scipy_and_scikit_learn():
    tables = np.random.default_rng(0).integers(1, 40, (6, 4, 3))
    peers = [stats.chi2_contingency(table) for table in tables]
    np.testing.assert_allclose(information.chi_square(tables)[0], [peer.statistic for peer in peers])
    nats = [mutual_info_score(None, None, contingency=table) for table in tables]
    np.testing.assert_allclose(information.mutual_information(tables) * np.log(2), nats)


def test_empty_states_and_classes_count_for_nothing():
    padded = np.pad(PROFESSION, 1)
    assert information.chi_square(padded) == pytest.approx(information.chi_square(PROFESSION))
    assert information.entropy(np.zeros(3)) == information.gain_ratio(np.zeros((2, 2))) == 0


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 55, 1000])
def test_log_p_agrees_with_scipy(freedom):
    statistics = np.array([0.5, 7, 90, 1300])
    expected = stats.chi2.logsf(statistics, freedom)
    np.testing.assert_allclose(information.chi_square_log_p(statistics, freedom), expected, rtol=1e-9, atol=1e-11)


def test_log_p_does_not_underflow():
    assert information.chi_square_log_p(1e6, 2) == pytest.approx(-5e5)
    assert information.chi_square_log_p(1e6, 1) == pytest.approx(np.log(2) + stats.norm.logsf(1e3))


def test_a_contingency_table_leaves_out_blanks():
    table = information.contingency(np.array([0, 1, -1, 1]), np.array([0, 1, 1, 1]), 3, 2)
    assert table.tolist() == [[1, 0], [0, 2], [0, 0]]
