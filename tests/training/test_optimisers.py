import numpy as np
import pytest

from tests.training.functions import FUNCTIONS, random_search, sphere, trail
from xlmine.training.optimisers import OPTIMISERS

pytestmark = pytest.mark.parametrize("optimiser", [each for _, each in OPTIMISERS.values()], ids=list(OPTIMISERS))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_finds_the_optimum(optimiser, function):
    points, losses = trail(optimiser, function, 2, 3000)
    assert losses.min() < 0.01
    assert 0 <= points.min() <= points.max() <= 1


def test_it_beats_random_search_in_eight_dimensions(optimiser):
    assert trail(optimiser, sphere, 8, 600)[1].min() < trail(random_search, sphere, 8, 600)[1].min() / 10


@pytest.mark.parametrize("dimensions", [1, 5])
def test_a_seed_gives_the_same_trials(optimiser, dimensions):
    first, again, other = (trail(optimiser, sphere, dimensions, 30, seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", [0.5, np.inf])
def test_flat_and_failing_trials_do_it_no_harm(optimiser, loss):
    assert np.isfinite(trail(optimiser, lambda _: loss, 3, 400)[0]).all()
