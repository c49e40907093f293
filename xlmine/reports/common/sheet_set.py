"""The sheets that one kind of model can have: a summary, then its reports in tab order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from xlmine import progress
from xlmine.errors import find
from xlmine.sheets.sheet import Sheet

SUMMARY = "Summary"


@dataclass(frozen=True)
class Report:
    module: str
    """It has `build(trained) -> Sheet` and, if some models cannot have it, `applies(model)`."""
    shows: str
    algorithms: Sequence[str] = ()
    """None named means all."""
    needs_test: bool = False


OF_STEPS = {"Principal Components": Report("prepare.components", "The scree chart, and what each component is made of")}
"""The sheets of preparation steps, which any model may have."""


@dataclass(frozen=True)
class SheetSet:
    summary: str
    """The module whose `build(trained, sisters)` makes the summary."""
    reports: Mapping[str, Report]

    def offered(self, algorithm: str, tested: bool = True) -> dict[str, str]:
        """The sheets that this algorithm can write, and what each shows."""
        return {SUMMARY: "The findings in sentences"} | {
            role: report.shows
            for role, report in self.reports.items()
            if algorithm in (report.algorithms or [algorithm]) and (tested or not report.needs_test)
        }

    def chosen_roles(self, algorithm: str, wanted: Sequence[str] | None) -> list[str]:
        offered = self.offered(algorithm)
        chosen = {find("sheet", role, offered, f"for {algorithm}") for role in (offered if wanted is None else wanted)}
        return [role for role in offered if role in chosen]

    def build(self, trained: Any, wanted: Sequence[str] | None = None) -> list[Sheet]:
        """The `wanted` sheets (None: all) that this model can have."""
        chosen, sheets = self.chosen_roles(trained.model.algorithm, wanted), {}
        for index, role in enumerate(chosen):
            if (report := self.reports.get(role)) and (not report.needs_test or trained.validation):
                module = import_module(f"xlmine.reports.{report.module}")
                if not hasattr(module, "applies") or module.applies(trained.model):
                    with progress.stage(f"Drawing {role}", index, len(chosen)):
                        sheets[role] = module.build(trained)
        if SUMMARY not in chosen:
            return list(sheets.values())
        sisters = {role: self.reports[role].shows for role in sheets}
        return [import_module(f"xlmine.reports.{self.summary}").build(trained, sisters), *sheets.values()]
