"""Classify: source, columns, algorithm, validation, finish."""

from xlmine.reports.classify.sheet_list import SHEETS
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.wizards.page import Flow
from xlmine.wizards.pages.algorithm import learners
from xlmine.wizards.supervised import supervised
from xlmine.wizards.window import Wizard

_LEARNERS = learners("classify")


def build(wizard: Wizard) -> Flow:
    return supervised(wizard, "class", _LEARNERS, SHEETS, classify, ClassifyRequest)
