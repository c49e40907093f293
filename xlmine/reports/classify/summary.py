"""A classifier's Summary sheet."""

from collections.abc import Mapping
from typing import Any

from xlmine.reports.classify.confusion import MAX_NAMED, commonest_mistakes, confusion_matrix
from xlmine.reports.classify.findings import findings
from xlmine.reports.common import summary_parts as parts
from xlmine.reports.common.trained import Learned, Trained
from xlmine.reports.prepare import of_model
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Summary"


def build(trained: Trained, sisters: Mapping[str, str]) -> Sheet:
    """`sisters` gives the role of each other sheet written, and what it shows."""
    model = trained.model
    sentence = (
        f'How well the model predicts "{model.target.name}", and from what. The class of interest is '
        f'"{trained.positive_label}".'
    )
    sheet = parts.new_summary(ROLE, trained.title(ROLE), sentence)
    row = parts.sentences(sheet, TOP - 1, "Findings", findings(trained))
    row = parts.warnings(sheet, row, trained.warnings)
    row = _test_results(sheet, row, trained)
    row = parts.links(sheet, row, sisters)
    row = inputs_used(sheet, row, trained)
    row = parts.left_out(sheet, row, trained.excluded)
    counts = zip(model.classes, trained.examples.class_counts(), strict=True)
    mix = "; ".join(f"{name}: {count:,}" for name, count in counts)
    mix = mix if len(model.classes) <= MAX_NAMED else f"{len(model.classes)} classes"
    facts = [("Source", trained.address), ("Training rows", f"{len(trained.examples):,} ({mix})")]
    parts.finish(sheet, row, facts, model, trained.trainer.learner, trained.trainer.options)
    return sheet


def _test_results(sheet: Sheet, row: int, trained: Trained) -> int:
    validation, size = trained.validation, len(trained.examples)
    if not validation:
        return row
    measures = validation.measures
    row = parts.how_tested(sheet, row, validation.description, size)
    ranked = measures.auc is not None
    fields = [
        Field("Measure", ["Accuracy", f"AUC for {trained.positive_label}"][: 1 + ranked], max_width=36),
        Field("This model", [measures.accuracy, measures.auc][: 1 + ranked], theme.PERCENT, style=theme.BAND),
        Field(f"Always {trained.largest_label}", [measures.baseline, 0.5][: 1 + ranked], theme.PERCENT, max_width=22),
    ]
    placed = layout.table(sheet, row, fields)
    low, high = measures.interval
    remarks = [f"The true accuracy is probably {low:.1%} to {high:.1%}.", "1 is a perfect ranking; 0.5 is chance."]
    for offset, remark in enumerate(remarks[: 1 + ranked], 1):
        layout.paragraph(
            sheet, row + offset, remark, parts.LAST, theme.NOTE.but(size=10, indent=1, align="left"), LEFT + 3
        )
    for column in (LEFT + 1, LEFT + 2) if ranked else ():
        value, style = sheet.cells[row + 2, column]
        sheet.put(row + 2, column, value, style.but(format=theme.SCORE))
    if len(trained.model.classes) > MAX_NAMED:
        row = layout.section(sheet, placed.next_row, "Confusion by class")
        return commonest_mistakes(sheet, row, measures.confusion, trained.model.classes)
    row = layout.section(sheet, placed.next_row, "Confusion matrix")
    return confusion_matrix(sheet, row, measures.confusion, trained.model.classes, trained.colors)


def inputs_used(sheet: Sheet, row: int, trained: Learned[Any, Any, Any]) -> int:
    """And before them, any preparation steps."""
    lines = of_model.input_lines(trained.model, trained.examples.rows, trained.influence)
    return parts.inputs(sheet, of_model.section(sheet, row, trained.model), lines, "Strength", trained.strength_format)
