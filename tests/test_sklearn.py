"""The scikit-learn wrappers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from xlmine.sklearn import Classifier, Regressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@parametrize_with_checks([Classifier(), Regressor()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def people():
    """The class needs both inputs, so one split cannot find it."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Age": random.integers(18, 80, 400), "Plan": random.choice(["Basic", "Plus", None], 400)})
    y = np.where((frame["Age"] > 40) & (frame["Plan"] != "Basic"), "Left", "Stayed")
    frame.loc[::50, "Age"] = np.nan
    return frame, y


def test_a_grid_search_sets_the_algorithms_own_options_in_two_processes(people):
    search = GridSearchCV(Classifier("cart"), {"max_depth": [1, 6]}, n_jobs=2, cv=3).fit(*people)
    assert search.best_params_ == {"max_depth": 6} and search.best_score_ > 0.95
    assert search.best_estimator_.max_depth == 6 and search.classes_.tolist() == ["Left", "Stayed"]


def test_cross_validation_takes_text_and_blanks(people):
    assert cross_val_score(Classifier("naive-bayes", laplace=2), *people, scoring="roc_auc", cv=3).min() > 0.9


def test_a_regression_in_a_pipeline_is_least_squares():
    random = np.random.default_rng(1)
    X = random.normal(size=(60, 3))
    y = X @ [1, -2, 0.5] + random.normal(size=60)
    ours = make_pipeline(StandardScaler(), Regressor("linear", penalty=0)).fit(X, y)
    assert ours.predict(X) == approx(LinearRegression().fit(X, y).predict(X))


def test_classes_come_back_as_they_were_given():
    frame, y = pd.DataFrame({"y": [0, 1, 2] * 20}), np.array(["a", "A", "10"] * 20)
    fitted = Classifier().fit(frame, y)
    assert fitted.predict(frame).tolist() == y.tolist()
    assert fitted.classes_[fitted.predict_proba(frame).argmax(axis=1)].tolist() == y.tolist()


def test_an_unknown_option_is_named_at_fitting(people):
    with pytest.raises(ValueError, match='Did you mean "max_depth"'):
        Classifier(max_dept=2).fit(*people)
