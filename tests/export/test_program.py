import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlmine
from tests.export import cases
from xlmine.export.expressions.evaluation import Evaluation
from xlmine.export.expressions.program import program_of
from xlmine.export.formulas.printer import formula_obstacle


@given(st.integers(0, 10**6), st.sampled_from(["tan", "k2"]), st.sampled_from([0, 1]))
def test_blanks_are_summed_out_of_any_network(seed, algorithm, laplace):
    random = np.random.default_rng(seed)
    codes = random.integers(3, size=(150, 6))
    for column in range(1, 6):
        mixed = codes[:, random.integers(column, size=2)].sum(axis=1) % 3
        codes[:, column] = np.where(random.random(150) < 0.8, mixed, codes[:, column])
    frame = pd.DataFrame(np.array(list("abc"), object)[codes], columns=list("uvwxyz"))
    model = xlmine.fit(frame, "w", algorithm, laplace=laplace)
    rows = model.read(frame.apply(random.permutation).mask(random.random(frame.shape) < 0.4))
    worked = np.column_stack([*map(Evaluation(rows), program_of(model).probabilities)])
    np.testing.assert_allclose(worked, model.probabilities(rows), rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", cases.SINGLE)
def test_these_models_can_be_formulas(name):
    assert formula_obstacle(cases.model(name)) is None


@pytest.mark.parametrize(
    ("algorithm", "says"),
    [("knn", "nearest-neighbours"), ("svm", "curved kernel"), ("forest", "many trees")],
)
def test_other_models_are_told_the_alternatives(algorithm, says, campaign):
    obstacle = formula_obstacle(xlmine.fit(campaign, "Response", algorithm))
    assert says in obstacle and "as values" in obstacle and "worksheet functions" in obstacle
