"""What an estimator's Summary says that a classifier's does not."""

from collections.abc import Mapping
from typing import Any

from xlmine.reports.common import summary
from xlmine.reports.estimate.estimated import Estimated
from xlmine.reports.estimate.findings import evidence
from xlmine.sheets import theme
from xlmine.sheets.sheet import Sheet


def build(trained: Estimated, sisters: Mapping[str, str]) -> Sheet:
    y, amounts = trained.examples.y, trained.amounts
    purpose = f'What "{amounts.column.name}" depends on, and how well it can be estimated.'
    spread = f"From {amounts.text(y.min())} to {amounts.text(y.max())}, with a mean of {amounts.text(y.mean())}"
    facts = [("Training rows", f"{len(y):,}"), ("Target", spread)]
    content = summary.Content(purpose, evidence(trained), "Always the mean", _measures(trained), facts)
    return summary.build(trained, sisters, content)


def _measures(trained: Estimated) -> list[tuple[Any, ...]]:
    if not trained.validation:
        return []
    model, guess = trained.validation.measures.model, trained.validation.measures.guess
    amount, unit = trained.amounts.gap_format, trained.amounts.in_unit
    return [
        ("MAE", model.mae, guess.mae, amount, f"The average size of an error{unit}."),
        ("RMSE", model.rmse, guess.rmse, amount, "Likewise, but large errors count more."),
        (
            "R-squared",
            model.r_squared,
            guess.r_squared,
            theme.SCORE,
            "The share of the variation explained. 1 is perfect.",
        ),
    ]
