"""Classify: source, columns, algorithm, validation, finish."""

from xlmine.reports import classifier_sheets
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.tasks.training import default_name
from xlmine.wizards.page import Flow
from xlmine.wizards.pages.algorithm import AlgorithmPage, learners
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.pages.finish import FinishPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.pages.validation import ValidationPage
from xlmine.wizards.window import Wizard

_LEARNERS = learners("classify")


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard)
    columns = ColumnsPage(source, "class")
    algorithm = AlgorithmPage(columns, _LEARNERS)
    validation = ValidationPage(source, algorithm.textbook.isChecked)

    def sheets() -> dict[str, str]:
        tested, offered = validation.method.value != "none", {}
        for role in classifier_sheets.roles(algorithm.algorithm):
            report = classifier_sheets.REPORTS.get(role)
            if not report or tested or not report.needs_test:
                offered[role] = report.shows if report else "The findings in sentences"
        return offered

    finish = FinishPage(columns, lambda: default_name(columns.target.value, algorithm.algorithm), sheets)

    def request() -> ClassifyRequest:
        return ClassifyRequest(
            **columns.answers(),
            **validation.answers(),
            algorithm=algorithm.algorithm,
            options=algorithm.options(),
            sheets=finish.chosen_sheets(),
            name=finish.model_name,
        )

    return Flow([source, columns, algorithm, validation, finish], classify, request)
