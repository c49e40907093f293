"""Made-up tables, and trainers for them."""

import numpy as np
import pandas as pd

from xlmine import catalog
from xlmine.data.selection import select
from xlmine.training.trainer import Trainer


def customers(size=400, seed=0):
    """About a quarter buy, which "strong" tells well, "weak" a little and "noise" not at all."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(size, 3)).round(3), columns=["strong", "weak", "noise"])
    odds = 2.5 * frame["strong"] + frame["weak"] - 2
    return frame.assign(y=np.where(random.logistic(size=size) < odds, "Yes", "No"))


def noise(size, inputs, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(size, inputs))).add_prefix("x")
    return frame.assign(y=random.permutation(np.resize(["No", "Yes"], size)))


def examples_of(frame, target="y"):
    return select(frame, target).examples


def trainer(algorithm, positive=1, **options):
    learner = catalog.learner(algorithm)
    return Trainer(learner, learner.options.of(options), positive)
