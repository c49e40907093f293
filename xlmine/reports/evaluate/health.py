"""Whether a model still does what its test promised, judged on rows that it did not learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from xlmine.errors import counted
from xlmine.notices import Notice, Severity
from xlmine.reports.common.verdict import FEW_ROWS, verdict_of
from xlmine.reports.models.entry import Promise
from xlmine.scoring.drift import Drift
from xlmine.stats.metrics import ClassMeasures
from xlmine.stats.residuals import AmountMeasures
from xlmine.training.validation import AmountValidation, ClassValidation

CLEAR = 2.33
"""The standard errors that luck alone passes once in a hundred times."""
TOLERATED = 0.03
"""A fall in accuracy or AUC that is not worth retraining for, however sure."""
TOLERATED_ERROR = 0.1
"""Likewise a rise in the average error, as a share of it."""
_WORRYING = 3
"""A fall of this many times the tolerated is not called good, even where luck could explain it."""
_FEW_OF_A_CLASS = 5


class Status(StrEnum):
    GOOD = "still good"
    RETRAIN = "retrain"
    TOO_FEW = "too few rows to tell"
    UNKNOWN = "cannot tell"
    """Rows that the model learned from may be among those measured, and flatter it."""


@dataclass(frozen=True)
class Figure:
    """One measure, as promised and as delivered."""

    key: str
    label: str
    promised: float
    delivered: float
    tolerated: float
    luck: float
    """The standard error of `delivered`, were the promise true."""
    promise_luck: float
    """That of `promised`, which came from a test of only so many rows."""
    lower_is_better: bool = False

    @property
    def fall(self) -> float:
        return self.delivered - self.promised if self.lower_is_better else self.promised - self.delivered

    @property
    def has_fallen(self) -> bool:
        return self.fall > max(self.tolerated, CLEAR * math.hypot(self.luck, self.promise_luck))

    def shown(self, value: float) -> str:
        if self.key == "accuracy":
            return f"{value:.0%}"
        if self.key == "auc":
            return f"{value:.2f}"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Health:
    status: Status
    reason: str
    """A sentence."""
    figures: Sequence[Figure]
    drifted: Sequence[Drift]

    @property
    def notice(self) -> Notice:
        severity = {Status.GOOD: Severity.NOTE, Status.RETRAIN: Severity.SERIOUS}.get(self.status, Severity.CAUTION)
        return Notice("verdict", f"Verdict: {self.status}. {self.reason}", severity=severity)


def figures_of(promise: Promise | None, validation: ClassValidation | AmountValidation) -> list[Figure]:
    """Each measure that the model's own test gave, beside the same on these rows."""
    measures = validation.measures
    if promise is None or not promise.rows:
        return []
    figures, rows = [], measures.rows
    # A standard error shrinks with the square root of the rows.
    to_promise = math.sqrt(rows / promise.rows)
    if isinstance(measures, AmountMeasures):
        if promise.mae is not None:
            errors = np.abs(validation.answers[:, 0] - validation.y)
            spread = float(errors.std() / errors.mean()) if errors.any() else 1.0
            luck, tolerated = promise.mae * spread / math.sqrt(rows), TOLERATED_ERROR * promise.mae
            delivered = measures.model.mae
            figures.append(
                Figure("mae", "Average error", promise.mae, delivered, tolerated, luck, luck * to_promise, True)
            )
        return figures
    if promise.accuracy is not None:
        luck = math.sqrt(max(promise.accuracy * (1 - promise.accuracy), 1 / rows) / rows)
        figures.append(
            Figure("accuracy", "Accuracy", promise.accuracy, measures.accuracy, TOLERATED, luck, luck * to_promise)
        )
    if promise.auc is not None and measures.auc is not None:
        luck = auc_error(promise.auc, measures.actual, rows - measures.actual)
        figures.append(Figure("auc", "AUC", promise.auc, measures.auc, TOLERATED, luck, luck * to_promise))
    return figures


def auc_error(auc: float, hits: int, others: int) -> float:
    """The standard error of an AUC, by Hanley and McNeil's formula."""
    auc = min(auc, 0.99)
    two_hits, two_others = auc / (2 - auc), 2 * auc**2 / (1 + auc)
    variance = auc * (1 - auc) + (hits - 1) * (two_hits - auc**2) + (others - 1) * (two_others - auc**2)
    return math.sqrt(variance / (hits * others))


def judge(
    figures: Sequence[Figure], measures: ClassMeasures | AmountMeasures, new_rows: int | None, flattered: bool
) -> tuple[Status, str]:
    """`new_rows` is None where the model's own rows cannot be told from others. `flattered`: they are surely there."""
    rows = counted(measures.rows) if new_rows is None else counted(new_rows, "new row")
    if new_rows == 0:
        return Status.TOO_FEW, "The model learned from every one of these rows. Add newer ones, and check again."
    if measures.rows < FEW_ROWS:
        return Status.TOO_FEW, f"With {rows}, luck could explain any result. Check again with {FEW_ROWS} or more."
    if fallen := [figure for figure in figures if figure.has_fallen]:
        return Status.RETRAIN, f"On {rows}, {_against(fallen)}."
    guessing = not verdict_of(measures).beats_guessing
    if guessing and (fallen := [f for f in figures if f.fall > max(f.tolerated, CLEAR * f.luck)]):
        return Status.RETRAIN, f"On {rows} it is no better than guessing: {_against(fallen)}."
    if isinstance(measures, ClassMeasures) and len(measures.confusion) == 2:
        rarer = min(measures.actual, measures.rows - measures.actual)
        if rarer < _FEW_OF_A_CLASS:
            return Status.TOO_FEW, f"The {rows} are nearly all of one class, so they say little about the model."
    if guessing and measures.rows >= 10 * FEW_ROWS:
        return Status.RETRAIN, f"On {rows} it is no better than guessing."
    if flattered:
        return Status.UNKNOWN, f"The {rows} include those that the model learned from, which flatter it."
    if worrying := [figure for figure in figures if figure.fall > _WORRYING * figure.tolerated]:
        return Status.TOO_FEW, f"On {rows}, {_against(worrying)}, which may still be luck. Check again with more."
    if guessing:
        return Status.TOO_FEW, f"On {rows} it is not clearly better than guessing. Check again with more."
    if not figures:
        return Status.GOOD, f"On {rows} it is clearly better than guessing."
    return Status.GOOD, f"On {rows}, {_against(figures)}."


def _against(figures: Sequence[Figure]) -> str:
    def phrase(figure: Figure) -> str:
        label = figure.label if figure.label.isupper() else figure.label.lower()
        return f"{label} is {figure.shown(figure.delivered)} against {figure.shown(figure.promised)} promised"

    return ", and ".join(map(phrase, figures))
