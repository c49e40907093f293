"""The measure by which Compare and `auto` judge a model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from xlmine.data.rows import Examples, Rows
from xlmine.errors import XlmineError, find
from xlmine.models.classifier import Classifier
from xlmine.models.contract import ClassifierOptions
from xlmine.stats.metrics import log_loss
from xlmine.stats.ranking import Ranking
from xlmine.training import prior
from xlmine.training.trainer import Trainer

METRICS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "lift": "Lift in the top 10%",
    "log-loss": "Log-loss",
    "cost": "Cost per row",
}
LIFT_SHARE = 0.1
_UNBALANCED = 0.4
"""Two classes are unbalanced when one has less than this share of the rows."""


@dataclass(frozen=True, eq=False)
class Goal:
    metric: str
    blind: Classifier
    """The model that knows only the classes' shares. It decides by the user's costs and cut-off, as any other would."""

    @classmethod
    def of(cls, metric: str | None, examples: Examples, positive: int, options: Any) -> Self:
        """With no `metric`: AUC for two unbalanced classes, else accuracy."""
        counts = examples.class_counts()
        if metric is None:
            metric = "auc" if len(counts) == 2 and counts.min() < _UNBALANCED * len(examples) else "accuracy"
        metric = find("metric", metric.replace("_", "-"), METRICS)
        if metric == "cost" and not options.costs:
            raise XlmineError(
                'The metric "cost" needs misclassification costs, so give those too (--set "costs=Yes>No=5").'
            )
        decision = ClassifierOptions(costs=options.costs, cutoff=options.cutoff)
        return cls(metric, Trainer(prior.LEARNER, decision, positive).fit(examples))

    @property
    def label(self) -> str:
        return METRICS[self.metric]

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        return -1 if self.metric in ("log-loss", "cost") else 1

    @cached_property
    def scale(self) -> float:
        """About how far the score can range."""
        blind = self.blind
        shares = blind.probabilities(Rows.blanks(blind.inputs))[0]
        if self.metric == "cost" and blind.costs is not None:
            return float(shares @ blind.costs.max(axis=1)) or 1.0
        return 1 / max(float(shares[blind.positive]), LIFT_SHARE) if self.metric == "lift" else 1.0

    def show(self, score: float) -> str:
        return {"accuracy": f"{score:.1%}", "lift": f"{score:.2f}"}.get(self.metric, f"{score:.3f}")

    def score(self, y: np.ndarray, probabilities: np.ndarray, predicted: np.ndarray | None = None) -> float:
        """NaN for AUC and lift, unless the rows hold both the class of interest and others."""
        if self.metric == "log-loss":
            return log_loss(y, probabilities)
        if self.metric in ("auc", "lift"):
            ranking = Ranking.of(probabilities[:, self.blind.positive], y == self.blind.positive)
            if (auc := ranking.auc) is None:
                return np.nan
            return auc if self.metric == "auc" else float(ranking.lift(LIFT_SHARE))
        predicted, costs = self.blind.decide(probabilities) if predicted is None else predicted, self.blind.costs
        return float(np.mean(costs[y, predicted] if self.metric == "cost" and costs is not None else predicted == y))
