"""The regression tree: CART for a numeric target."""

from dataclasses import dataclass

from xlmine.models.trees import cart
from xlmine.models.trees.fitting import TreeLearner
from xlmine.models.trees.options import PrunedOptions
from xlmine.options import option


@dataclass(frozen=True, kw_only=True)
class RegressionOptions(PrunedOptions):
    smoothing: float = option(
        0.0, "Smoothing",
        "Blends this many rows' worth of the parent's estimate into each node's, which steadies small leaves. "
        "0 gives each leaf's plain average.",
        low=0, high=1e6, search=(0.5, 50), log=True, group="Pruning",
    )  # fmt: skip


LEARNER = TreeLearner(
    "cart",
    "Regression tree (CART)",
    "Divides the rows into groups by yes-or-no questions, and estimates each group's average. Choose it for rules "
    "that anyone can read, or when the inputs do not act in straight lines.",
    RegressionOptions,
    cart.fit,
    cart.method,
)
