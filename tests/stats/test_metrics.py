from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from xlmine.stats.metrics import brier, measure
from xlmine.stats.ranking import Ranking


def answers(seed, classes, size=120):
    """Few distinct probabilities, so that many rows tie."""
    random = np.random.default_rng(seed)
    y = np.concatenate([np.arange(classes), random.integers(classes, size=size - classes)])
    weights = random.integers(0, 4, (size, classes)) + np.eye(classes)[y] * random.integers(0, 3, (size, 1))
    weights[:, 0] += weights.sum(axis=1) == 0
    p = weights / weights.sum(axis=1, keepdims=True)
    return SimpleNamespace(y=y, probabilities=p, predicted=p.argmax(axis=1), guessed=np.zeros(size, int), positive=1)


@given(st.integers(0, 999), st.integers(2, 5))
def test_measures_match_scikit_learn(seed, classes):
    given = answers(seed, classes)
    y, p, predicted, ours = given.y, given.probabilities, given.predicted, measure(given)
    precision, recall, f1, _ = peer.precision_recall_fscore_support(y, predicted, zero_division=np.nan)
    kept_out, false_alarms = peer.multilabel_confusion_matrix(y, predicted)[:, 0].T
    assert np.array_equal(ours.confusion, peer.confusion_matrix(y, predicted))
    assert ours.accuracy == pytest.approx(peer.accuracy_score(y, predicted))
    assert ours.baseline == np.mean(y == 0)
    assert ours.precision == pytest.approx(precision, nan_ok=True)
    assert ours.recall == pytest.approx(recall)
    assert ours.f1 == pytest.approx(f1)
    assert ours.specificity == pytest.approx(kept_out / (kept_out + false_alarms))
    assert ours.kappa == pytest.approx(peer.cohen_kappa_score(y, predicted))
    assert ours.auc == pytest.approx(peer.roc_auc_score(y == 1, p[:, 1]))
    assert ours.log_loss == pytest.approx(peer.log_loss(y, p))
    assert ours.expected == pytest.approx(p[:, 1].sum())
    assert brier(y, p) == pytest.approx(peer.brier_score_loss(y, p, scale_by_half=True))
    assert np.allclose(ours.ranking.roc(), peer.roc_curve(y == 1, p[:, 1], drop_intermediate=False)[:2])


def test_undefined_figures_are_marked_as_such():
    given = answers(0, 2)
    given.y[:] = given.predicted[:] = 0
    ours = measure(given)
    assert (ours.auc, ours.kappa) == (None, None)
    assert np.isnan([ours.precision[1], ours.recall[1], ours.f1[1], ours.specificity[0]]).all()


def test_a_cut_through_tied_rows_takes_its_share_whatever_their_order():
    scores = np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
    for hits in ([0, 1, 2], [0, 3, 4]):
        ranking = Ranking.of(scores, np.isin(np.arange(10), hits))
        assert ranking.gain(0.2) == pytest.approx((1 + 2 / 4) / 3)
        assert ranking.lift(0.2) == pytest.approx(2.5)
        assert ranking.score_at(np.array([0.1, 0.2, 0.5, 0.6])).tolist() == [0.9, 0.5, 0.5, 0.1]


@given(st.integers(0, 999), st.floats(0.01, 0.99))
def test_the_hull_holds_the_most_profitable_cutoff(seed, cost):
    random = np.random.default_rng(seed)
    scores = random.random(300).round(2)
    is_hit = random.random(300) < scores
    ranking = Ranking.of(scores, is_hit)
    profits = [(is_hit[scores >= cutoff] - cost).sum() for cutoff in ranking.cutoffs()[ranking.hull()][1:]]
    assert max(0, *profits) == pytest.approx(max(0, *((is_hit[scores >= s] - cost).sum() for s in scores)))


def test_thinned_curves_keep_their_ends_and_long_ties():
    scores = np.concatenate([np.linspace(1, 0.6, 3000), np.full(4000, 0.5), np.linspace(0.4, 0, 3000)])
    ranking = Ranking.of(scores, np.arange(10_000) % 3 == 0)
    kept = ranking.rows[ranking.corners(50)]
    assert len(kept) <= 52
    assert {0, 3000, 7000, 10_000} <= set(kept)
