"""Gradient boosting scores as the library that fitted it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.models.trees.tables import mixed
from xlmine.data.selection import select
from xlmine.models.trees.boosting import BoostingOptions, averaged, fit, settings_for
from xlmine.models.trees.boosting_library import BoostingRun
from xlmine.models.trees.coding import Coded


def examples_of(classes):
    frame = mixed(700, classes or 9).assign(code=[f"k{number % 300}" for number in range(700)])
    if not classes:
        frame["y"] = frame["y"].str[1:].astype(float) * 1000 + 50
    return select(frame, "y", list(frame.columns.drop("y")), numeric_target=not classes).examples


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_our_scores_are_the_librarys(classes):
    examples = examples_of(classes)
    settings = settings_for(examples, BoostingOptions(rounds=12, input_share=0.5))
    run = BoostingRun.fit(Coded.of(examples, BoostingRun.BINS), np.ones(len(examples), bool), None, settings)
    ours = averaged([run], examples).predict(examples.rows)
    if classes:
        np.testing.assert_allclose(ours, run.model.predict_proba(run.matrix), atol=1e-12)
    else:
        np.testing.assert_allclose(ours[:, 0], run.model.predict(run.matrix) * examples.y.std() + examples.y.mean())


def test_a_stopped_run_keeps_the_rounds_that_did_best_on_its_held_rows():
    examples = examples_of(2)
    held = np.arange(len(examples)) % 3 == 0
    settings = settings_for(examples, BoostingOptions(learning_rate=0.5))
    run = BoostingRun.fit(Coded.of(examples, BoostingRun.BINS), ~held, held, settings)
    staged = list(run.model.staged_predict_proba(run.matrix[held]))
    losses = [-np.log(each[np.arange(held.sum()), examples.y[held]]).mean() for each in staged]
    assert run.rounds == np.argmin(losses) + 1 < len(staged)
    ours = averaged([run], examples).predict(examples.rows.take(held))
    np.testing.assert_allclose(ours, staged[run.rounds - 1], atol=1e-12)


def test_it_finds_inputs_that_act_only_together_and_credits_them():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (700, 3)), columns=["a", "b", "idle"])
    frame["y"] = 10 * frame.a * frame.b
    examples, fresh = select(frame[:500], "y", numeric_target=True).examples, frame[500:]
    boosted = fit(examples, BoostingOptions(rounds=120))
    rows = select(fresh, "y", numeric_target=True).examples.rows
    estimates = boosted.predict(rows)[:, 0]
    assert np.mean((estimates - fresh.y) ** 2) < 0.25 * fresh.y.var()
    credits = boosted.contributions(rows, np.zeros(len(rows), int))
    assert np.ptp(estimates - credits.sum(axis=1)) < 1e-9
    assert np.abs(credits).mean(axis=0).argmin() == 2


def test_rows_in_time_are_learned_to_the_last():
    month = np.arange(400.0)
    frame = pd.DataFrame({"season": month % 4, "trend": month % 399, "y": month % 4 * 20 + month / 10})
    examples = replace(select(frame, "y", ["season", "trend"], numeric_target=True).examples, times=month)
    estimates = fit(examples, BoostingOptions()).predict(examples.rows)[:, 0]
    # The latest fifth tells when to stop. A model that never learned from it would fall short there by about 6.
    assert abs((estimates - examples.y)[-40:-1].mean()) < 2
