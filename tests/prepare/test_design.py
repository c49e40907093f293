import numpy as np
import pytest

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.rows import Rows
from xlmine.prepare.design import Design, fit_design, fit_scale

COLUMNS = (Column("n", "numeric"), Column("c", "categorical", ("a", "b", "unused")))


def rows(numbers, codes):
    return Rows(COLUMNS, (np.array(numbers, float), np.array(codes, np.int32)), len(codes))


def test_blanks_unknown_to_training_take_the_means():
    design = fit_design(rows([1, 1, 5, 5], [0, 0, 0, 1]))
    assert design.labels() == [("n", ""), ("c", "a"), ("c", "b")]
    assert design.matrix(rows([7, np.nan, 3], [1, -1, 2])).tolist() == [[2, 0, 1], [0, 0.75, 0.25], [0, 0.75, 0.25]]


def test_blanks_in_training_get_columns_of_their_own():
    training = rows([1, 5, np.nan], [0, 1, -1])
    design = saved.read(Design, saved.write(fit_design(training)), columns=COLUMNS)
    expected = [[-1, 0, 1, 0, 0], [1, 0, 0, 1, 0], [0, 1, 0, 0, 1]]
    assert design.matrix(training).tolist() == design.sparse(training).toarray().tolist() == expected


def test_rare_categories_share_a_column():
    column = Column("zip", "categorical", tuple(map(str, range(5000))))
    design = fit_design(Rows((column,), (np.array([*range(5000), 4999], np.int32),), 5001))
    assert design.width == 101
    assert design.labels()[-2:] == [("zip", "4999"), ("zip", "(other)")]
    assert "4,900 rarest" in design.notes()[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_scaling_works_at_any_magnitude(size):
    values = np.array([1, 3]) * float(size)
    assert fit_scale(values).standard(values) == pytest.approx([-1, 1])
