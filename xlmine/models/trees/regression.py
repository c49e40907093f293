"""The regression tree: CART for a numeric target."""

from xlmine.models.trees import cart
from xlmine.models.trees.fitting import TreeLearner
from xlmine.models.trees.options import PrunedOptions

LEARNER = TreeLearner(
    "cart",
    "Regression tree (CART)",
    "Divides the rows into groups by yes-or-no questions, and estimates each group's average. Choose it for rules "
    "that anyone can read, or when the inputs do not act in straight lines.",
    PrunedOptions,
    cart.fit,
    cart.method,
)
