"""A classifier's Summary sheet."""

from collections.abc import Mapping

import numpy as np

from xlmine.reports import layout, theme
from xlmine.reports import summary_parts as parts
from xlmine.reports.confusion import MAX_NAMED, commonest_mistakes, confusion_matrix
from xlmine.reports.findings import findings
from xlmine.reports.layout import LEFT, TOP, Field
from xlmine.reports.sheet import Sheet
from xlmine.reports.trained import Trained

ROLE = "Summary"


def build(trained: Trained, sisters: Mapping[str, str]) -> Sheet:
    """`sisters` gives the role of each other sheet written, and what it shows."""
    model, learner = trained.model, trained.trainer.learner
    size = model.predictor.size()
    algorithm = f"{learner.label}, {size}" if size else learner.label
    sentence = (
        f'How well the model predicts "{model.target.name}", and from what. The class of interest is '
        f'"{trained.positive_label}".'
    )
    sheet = parts.new_summary(ROLE, trained.title(ROLE), sentence)
    row = parts.sentences(sheet, TOP - 1, "Findings", findings(trained))
    row = parts.warnings(sheet, row, trained.warnings)
    row = _test_results(sheet, row, trained)
    row = parts.links(sheet, row, sisters)
    row = _inputs(sheet, row, trained)
    row = parts.left_out(sheet, row, trained.excluded)
    counts = zip(model.classes, trained.examples.class_counts(), strict=True)
    mix = "; ".join(f"{name}: {count:,}" for name, count in counts)
    mix = mix if len(model.classes) <= MAX_NAMED else f"{len(model.classes)} classes"
    facts = [
        ("Source", trained.address),
        ("Training rows", f"{len(trained.examples):,} ({mix})"),
        ("Algorithm", algorithm),
    ]
    sheet.one_page = parts.settings(sheet, row, facts, trained.trainer.options) < 90
    return sheet


def _test_results(sheet: Sheet, row: int, trained: Trained) -> int:
    validation, size = trained.validation, len(trained.examples)
    if not validation:
        return row
    measures = validation.measures
    row = layout.section(sheet, row, "How good it is")
    note = f"Measured on {validation.description}. The stored model and the other sheets use all {size:,} rows."
    row = layout.paragraph(sheet, row, note, parts.LAST, theme.NOTE)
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


def _inputs(sheet: Sheet, row: int, trained: Trained) -> int:
    rows, influence = trained.examples.rows, trained.influence
    strength = dict(zip(influence.names, influence.strengths.tolist(), strict=True))
    order = np.argsort([-strength.get(name, 0) for name in rows.names], kind="stable")
    fields = [
        Field("Input", [rows.names[i] for i in order], max_width=36),
        Field("Kind", [rows.columns[i].kind.capitalize() for i in order]),
        Field("Blanks", [int(rows.blank(i).sum()) for i in order], theme.COUNT),
        Field("Strength", [strength.get(rows.names[i]) for i in order], trained.strength_format, theme.NAVY, None),
    ]
    return layout.table(sheet, layout.section(sheet, row, "Inputs used"), fields).next_row
