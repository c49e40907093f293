"""Estimate: read a table, measure and train a model of an amount, and write its sheets."""

from dataclasses import asdict, dataclass

from xlmine import saved
from xlmine.notices import Notice
from xlmine.reports.estimate.estimated import Estimated
from xlmine.reports.estimate.findings import cautions, findings
from xlmine.reports.sheet_table import ESTIMATE
from xlmine.stats.residuals import AmountMeasures
from xlmine.tasks import supervised
from xlmine.tasks.training import TrainingOutcome, again
from xlmine.workbook.interface import Workbook
from xlmine.workbook.store.models import Stored


@dataclass(frozen=True, kw_only=True)
class EstimateRequest(supervised.TargetRequest):
    algorithm: str = "linear"


def estimate(book: Workbook, request: EstimateRequest) -> TrainingOutcome:
    return supervised.run(book, request, AMOUNT)


def retrain(book: Workbook, stored: Stored) -> TrainingOutcome:
    """Train a stored model again as it was made, on its source as that now stands."""
    return estimate(book, again(book, EstimateRequest, stored))


def error_facts(measures: AmountMeasures | None) -> saved.Json:
    return {
        "rmse": measures and measures.model.rmse,
        "mae": measures and measures.model.mae,
        "r_squared": measures and measures.model.r_squared,
        "relative_absolute_error": measures and measures.relative_absolute_error,
        "root_relative_squared_error": measures and measures.root_relative_squared_error,
        "baseline_rmse": measures and measures.guess.rmse,
        "baseline_mae": measures and measures.guess.mae,
    }


def _cautions(trained: Estimated) -> list[Notice]:
    if not trained.validation:
        return []
    leak_named = any(warning.code == "leak" for warning in trained.warnings)
    return cautions(trained.validation.measures, trained.amounts, leak_named)


def _facts(trained: Estimated) -> saved.Json:
    return {"mean": trained.model.mean, "ranges": trained.coverage and asdict(trained.coverage)}


AMOUNT = supervised.TargetKind("estimate", ESTIMATE, Estimated, _cautions, findings, _facts, error_facts)
