"""Estimate: source, columns, algorithm, validation, finish."""

from xlmine.reports.estimate.estimated import SHEETS
from xlmine.tasks.estimate import EstimateRequest, estimate
from xlmine.wizards.page import Flow
from xlmine.wizards.pages.algorithm import learners
from xlmine.wizards.supervised import supervised
from xlmine.wizards.window import Wizard

_LEARNERS = learners("estimate")


def build(wizard: Wizard) -> Flow:
    return supervised(wizard, "number", _LEARNERS, SHEETS, estimate, EstimateRequest)
