"""What a model's Summary says of its preparation steps."""

from xlmine.models.model import Model
from xlmine.reports.common import summary_parts as parts
from xlmine.sheets.sheet import Sheet

_FOLDS = "In testing, the steps learned from the training rows only. Scoring repeats them, and removes no row."


def section(sheet: Sheet, row: int, model: Model) -> int:
    notes = model.pipeline.notes()
    return parts.sentences(sheet, row, "Preparation", notes and [*notes, _FOLDS])
