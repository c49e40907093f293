"""Naive Bayes: the target is every input's only parent."""

from xlmine.data.rows import Examples
from xlmine.models.bayes.fitting import BayesOptions, States
from xlmine.models.bayes.network import Network
from xlmine.models.contract import Learner


def fit(examples: Examples, options: BayesOptions) -> Network:
    return States(examples, options).network({})


LEARNER = Learner(
    "naive-bayes",
    "Naive Bayes",
    "Weighs each input's evidence separately and multiplies the results. It is the fastest method, needs few rows, "
    "and can be checked by hand; inputs that repeat one another make it overconfident.",
    BayesOptions,
    fit,
    parts=Network.shows,
    spss="B",
    overconfident=True,
)
