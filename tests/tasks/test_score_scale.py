"""Rows drawn as the training rows were, however few or skewed, are never said to be on another scale."""

from types import SimpleNamespace

import numpy as np
import pytest

from xlmine.data.columns import Column
from xlmine.data.encoding import Encoded
from xlmine.data.rows import Rows
from xlmine.models.baseline import Spread
from xlmine.scoring.scale import other_scales

AMOUNT = Column("Amount", "numeric")
DRAWS = {
    "skewed": lambda random, size: random.lognormal(3, 2, size),
    "mostly zero": lambda random, size: random.lognormal(7, 2, size) * (random.random(size) < 0.09),
    "often zero": lambda random, size: random.lognormal(7, 2, size) * (random.random(size) < 0.3),
    "signed": lambda random, size: random.standard_t(2, size),
    "counts": lambda random, size: random.poisson(0.5, size).astype(float),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_rows_like_the_training_rows_are_on_their_scale(draw):
    random = np.random.default_rng(0)
    for _ in range(150):
        trained, new = draw(random, random.choice([100, 2000])), draw(random, random.choice([3, 10, 30, 300]))
        model = SimpleNamespace(inputs=[AMOUNT], baseline=[Spread.of(AMOUNT, trained)], used_inputs=[0])
        encoded = Encoded(Rows((AMOUNT,), (new,), len(new)), (np.zeros(len(new), bool),))
        assert not list(other_scales(model, encoded, {"Amount": new.tolist()}))
