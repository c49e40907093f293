"""An old name, until its last user has moved."""

from typing import Any

from xlmine.reports.sheet_table import CLASSIFY


def build(trained: Any, wanted: list[str] | None) -> Any:
    return CLASSIFY.build(trained, CLASSIFY.chosen(trained.trainer.learner, wanted or ["all"]))
