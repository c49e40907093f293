"""How far estimates of an amount are from the truth, beside always guessing the mean."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlmine.stats.significance import design_effect


@dataclass(frozen=True, eq=False)
class Errors:
    y: np.ndarray
    estimates: np.ndarray

    @cached_property
    def residuals(self) -> np.ndarray:
        """Actual minus estimate."""
        return self.y - self.estimates

    @cached_property
    def rmse(self) -> float:
        return math.sqrt(np.square(self.residuals).mean())

    @cached_property
    def mae(self) -> float:
        return float(np.abs(self.residuals).mean())

    @property
    def bias(self) -> float:
        """Above 0 when the estimates run high."""
        return -float(self.residuals.mean())

    @property
    def r_squared(self) -> float | None:
        """None when the actual values do not vary."""
        return 1 - self.rmse**2 / float(self.y.var()) if np.ptp(self.y) and self.y.var() else None

    @property
    def mape(self) -> float | None:
        """The mean error as a share of the actual value; None unless those are all above 0."""
        return float(np.abs(self.residuals / self.y).mean()) if self.y.min() > 0 else None

    def within(self, share: float) -> float:
        """The least error that this share of the rows do not exceed."""
        return float(np.quantile(np.abs(self.residuals), share, method="inverted_cdf"))


@dataclass(frozen=True, eq=False)
class AmountMeasures:
    model: Errors
    guess: Errors
    """Of always predicting the mean of the training rows."""
    groups: np.ndarray | None = None
    """As in `Examples`."""

    @property
    def rows(self) -> int:
        return len(self.model.y)

    @property
    def relative_absolute_error(self) -> float | None:
        return self.model.mae / self.guess.mae if self.guess.mae else None

    @property
    def root_relative_squared_error(self) -> float | None:
        return self.model.rmse / self.guess.rmse if self.guess.rmse else None

    @cached_property
    def advantage(self) -> int:
        """1 if the model is clearly better than the guess, -1 if it is clearly worse, else 0.

        Clearly means by a paired t-test at 5% on the rows' squared or absolute errors. To be better, it must also
        have an R-squared above 0.
        """
        from scipy.special import stdtrit

        if self.rows < 2:
            return 0
        side = 1 if self.model.rmse < self.guess.rmse else -1
        if side > 0 and (self.model.r_squared or 0) <= 0:
            return 0
        for loss in (np.square, np.abs):
            gains = side * (loss(self.guess.residuals) - loss(self.model.residuals))
            error = gains.std(ddof=1) * math.sqrt(design_effect(gains, self.groups) / self.rows)
            if gains.mean() > stdtrit(self.rows - 1, 0.975) * error:
                return side
        return 0

    def tenths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows in up to ten groups, highest estimates first: each one's size, mean estimate, mean and MAE.

        Rows with equal estimates stay together, so that the order of the table has no say.
        """
        errors = self.model
        _, place, counts = np.unique(-errors.estimates, return_inverse=True, return_counts=True)
        middles = np.cumsum(counts) - counts / 2
        group = np.unique((middles * 10 / self.rows).astype(int), return_inverse=True)[1][place]
        sizes = np.bincount(group)
        estimate, actual, miss = (
            np.bincount(group, values) / sizes for values in (errors.estimates, errors.y, np.abs(errors.residuals))
        )
        return sizes, estimate, actual, miss
