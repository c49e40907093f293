"""An estimator's Summary sheet."""

from collections.abc import Mapping

from xlmine.reports.classify.accuracy import explained
from xlmine.reports.classify.summary import inputs_used
from xlmine.reports.common import summary_parts as parts
from xlmine.reports.common.sheet_set import SUMMARY
from xlmine.reports.estimate import accuracy
from xlmine.reports.estimate.estimated import Estimated
from xlmine.reports.estimate.findings import findings
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import TOP
from xlmine.sheets.sheet import Sheet


def build(trained: Estimated, sisters: Mapping[str, str]) -> Sheet:
    """`sisters` gives the role of each other sheet written, and what it shows."""
    model, y, amounts = trained.model, trained.examples.y, trained.amounts
    sentence = f'How well the model estimates "{model.target.name}", and from what.'
    sheet = parts.new_summary(SUMMARY, trained.title(SUMMARY), sentence)
    row = parts.sentences(sheet, TOP - 1, "Findings", findings(trained))
    row = parts.warnings(sheet, row, trained.warnings)
    if validation := trained.validation:
        row = parts.how_tested(sheet, row, validation.description, len(y))
        lines = accuracy.main_measures(validation.measures, amounts)
        row = explained(sheet, row, accuracy.HEADERS, lines, parts.LAST)
    row = parts.links(sheet, row, sisters)
    row = inputs_used(sheet, row, trained)
    row = layout.paragraph(sheet, row, f"Strength is {trained.influence.measure}.", parts.LAST, theme.NOTE.but(size=10))
    row = parts.left_out(sheet, row, trained.excluded)
    spread = f"From {amounts.text(y.min())} to {amounts.text(y.max())}, with a mean of {amounts.text(model.mean)}"
    facts = [("Source", trained.address), ("Training rows", f"{len(y):,}"), ("Target", spread)]
    parts.finish(sheet, row, facts, model, trained.trainer.learner, trained.trainer.options)
    return sheet
