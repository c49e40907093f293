"""A model's answers for a table's rows, and their ranking."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlmine.data.encoding import Encoded
from xlmine.models.classifier import Classifier
from xlmine.models.model import Model


@dataclass(frozen=True, eq=False)
class Scores:
    model: Model
    encoded: Encoded
    scored: np.ndarray
    """Which rows get a score. All the figures below are of those rows only."""
    outputs: np.ndarray
    """Probabilities, one column of estimates, or the distance to each cluster."""

    def __len__(self) -> int:
        return len(self.outputs)

    @cached_property
    def chosen(self) -> np.ndarray:
        """The column of `outputs` that is each row's answer."""
        return self.model.decide(self.outputs) if isinstance(self.model, Classifier) else self.outputs.argmin(axis=1)

    @property
    def answer(self) -> np.ndarray:
        """The confidence, the estimate, or the distance to the nearest cluster."""
        return self.outputs[np.arange(len(self)), self.chosen]

    @property
    def merit(self) -> np.ndarray:
        """What rows are ranked by: the probability of the class of interest, or the estimate."""
        return self.outputs[:, self.model.positive if isinstance(self.model, Classifier) else 0]

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, best first. Equals keep the table's order."""
        return np.argsort(-self.merit, kind="stable")

    @cached_property
    def ranks(self) -> np.ndarray:
        ranks = np.empty(len(self), np.int64)
        ranks[self.order] = np.arange(1, len(self) + 1)
        return ranks

    @property
    def deciles(self) -> np.ndarray:
        """1 for the best tenth."""
        return 1 + (self.ranks - 1) * 10 // len(self)


def score_rows(model: Model, encoded: Encoded, complete_only: bool = False) -> Scores:
    """With `complete_only`, a row with a blank or unseen input is left unscored."""
    rows = encoded.rows
    scored = np.ones(len(rows), bool)
    if complete_only:
        scored = ~np.any([rows.blank(index) for index in range(len(rows.columns))], axis=0)
        rows = rows.take(scored)
    outputs = model.probabilities(rows) if isinstance(model, Classifier) else model.outputs(rows)
    return Scores(model, encoded, scored, outputs)
