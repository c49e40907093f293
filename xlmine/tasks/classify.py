"""Classify: read a table, measure and train a model of a category, and write its sheets."""

from dataclasses import dataclass, replace

from xlmine import saved
from xlmine.reports.classify.findings import calibration_warning, findings
from xlmine.reports.common.trained import Trained
from xlmine.reports.sheet_table import CLASSIFY
from xlmine.stats.metrics import ClassMeasures
from xlmine.tasks import supervised
from xlmine.tasks.training import TrainingOutcome, again
from xlmine.workbook.interface import Workbook
from xlmine.workbook.store.models import Stored


@dataclass(frozen=True, kw_only=True)
class ClassifyRequest(supervised.TargetRequest):
    algorithm: str = "cart"
    positive: str | None = None
    textbook: bool = False
    """Options that are not given take their Textbook values, and by default no rows are held out."""


def classify(book: Workbook, request: ClassifyRequest) -> TrainingOutcome:
    # The recipe keeps the options that Textbook set, and so has no need of the switch.
    return supervised.run(book, replace(request, textbook=False), CLASSES, request.positive, request.textbook)


def retrain(book: Workbook, stored: Stored) -> TrainingOutcome:
    """Train a stored model again as it was made, on its source as that now stands."""
    return classify(book, again(book, ClassifyRequest, stored))


def _facts(trained: Trained) -> saved.Json:
    counts = trained.examples.class_counts().tolist()
    positive = trained.model.classes[trained.model.positive]
    return {"positive": positive, "classes": dict(zip(trained.model.classes, counts, strict=True))}


def _figures(measures: ClassMeasures | None) -> saved.Json:
    return {
        "accuracy": measures and measures.accuracy,
        "baseline": measures and measures.baseline,
        "auc": measures and measures.auc,
    }


CLASSES = supervised.TargetKind("classify", CLASSIFY, Trained, calibration_warning, findings, _facts, _figures)
