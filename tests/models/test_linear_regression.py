import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.linear_model import Ridge

import xlmine
from tests.training.amounts import houses
from xlmine.models import linear_regression


def notes(frame, **options):
    return "\n".join(xlmine.fit(frame, "Price", "linear", **options).predictor.notes())


@given(st.integers(0, 10**6), st.integers(12, 80), st.integers(-8, 8))
def test_estimates_and_fit_are_statsmodels(seed, size, power):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(5, 1, (size, 3)) * [1, 10.0**power, 1], columns=["a", "b", "y"])
    frame["c"] = np.resize(list("pqr"), size)
    peer = sm.OLS.from_formula("y ~ a + standardize(b) + c", frame).fit()
    model = xlmine.fit(frame, "y", "linear")
    solution = model.predictor.solution
    assert model.predict(frame).to_numpy() == approx(peer.fittedvalues.to_numpy())
    assert (solution.r_squared, solution.f, solution.f_p) == approx((peer.rsquared, peer.fvalue, peer.f_pvalue))


def test_longleys_ill_conditioned_data_keep_their_digits():
    data = sm.datasets.longley.load_pandas()
    peer = sm.OLS(data.endog, sm.add_constant(data.exog)).fit()
    model = xlmine.fit(data.data, "TOTEMP", "linear", inputs=list(data.exog))
    linear, solution = model.predictor.linear, model.predictor.solution
    scales = [term.scale for term in linear.design.terms]
    assert [effect.slope[0] for effect in linear.effects] == approx(peer.params[1:].tolist(), rel=1e-9)
    assert solution.errors / scales == approx(peer.bse[1:].to_numpy(), rel=1e-9)


def test_a_penalty_gives_scikit_learns_ridge():
    frame = houses(80)
    numbers = frame[["Area", "Age"]]
    matrix = np.column_stack([(numbers - numbers.mean()) / numbers.std(ddof=0), pd.get_dummies(frame["Town"])])
    expected = Ridge(alpha=7).fit(matrix, frame["Price"]).predict(matrix)
    assert xlmine.fit(frame, "Price", "linear", penalty=7).predict(frame).to_numpy() == approx(expected)


def test_a_blank_has_an_effect_of_its_own_and_a_new_category_the_average_one():
    frame = houses()
    frame.loc[::7, "Area"] = np.nan
    filled = frame.assign(Area=frame["Area"].fillna(0), Blank=frame["Area"].isna())
    peer = sm.OLS.from_formula("Price ~ Area + Blank + Age + Town", filled).fit()
    model = xlmine.fit(frame, "Price", "linear")
    assert model.predict(frame).to_numpy() == approx(peer.fittedvalues.to_numpy())
    assert model.predict(frame.assign(Town="Nowhere")).mean() == approx(frame["Price"].mean())


def test_collinear_inputs_are_named_and_do_not_change_the_estimates():
    frame = houses()
    more = frame.assign(
        Sum=frame["Area"] + 2 * frame["Age"], Coast=frame["Town"].eq("Bay").map({True: "y", False: "n"})
    )
    assert '"Sum" is collinear with "Area" and "Age"' in notes(more)
    assert '"Coast" is collinear with "Town"' in notes(more)
    expected = xlmine.fit(frame, "Price", "linear").predict(frame).to_numpy()
    assert xlmine.fit(more, "Price", "linear").predict(more).to_numpy() == approx(expected)
    assert notes(frame) == notes(more, penalty=1) == ""


def test_nearly_collinear_inputs_and_too_few_rows_are_warned_of():
    frame = houses()
    assert '"Area" and "Feet" are nearly collinear' in notes(frame.assign(Feet=(frame["Area"] * 1.076).round()))
    assert "only 12 rows for 5 coefficients" in notes(houses(12))
    assert "passes through every row" in notes(houses(5))


def test_inputs_that_are_blank_together_are_not_called_collinear():
    frame = houses()
    frame.loc[::5, ["Area", "Age", "Town"]] = None
    assert notes(frame) == ""


def test_too_many_coefficients_are_refused(monkeypatch):
    monkeypatch.setattr(linear_regression, "MAX_COEFFICIENTS", 4)
    with pytest.raises(xlmine.XlmineError, match="the limit is 4"):
        xlmine.fit(houses(), "Price", "linear")
