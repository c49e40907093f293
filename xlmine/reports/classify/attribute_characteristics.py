"""The Attribute Characteristics sheet: what the rows of one class are typically like."""

import numpy as np

from xlmine.reports.classify.class_picker import ClassPicker
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Attribute Characteristics"
_MARKED = 0.1


def build(trained: Trained) -> Sheet:
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), "", LEFT + 4)
    picker = ClassPicker(sheet, trained)
    sentence = (
        "What the picked class is typically like: the probability of each state within it, the likeliest first. A "
        "difference in bold sets the class apart from the population."
    )
    layout.paragraph(sheet, 1, sentence + picker.cut_note(), LEFT + 4, theme.NOTE)
    shares = picker.counts / np.maximum(picker.sizes, 1)
    picker.sort_by(shares)
    population = picker.counts.sum(axis=1) / picker.sizes.sum()
    muted = theme.BODY.but(color=theme.MUTED)
    fields = [
        Field("Probability", picker.per_class(shares), theme.PERCENT, bar=theme.SLATE, width=34),
        Field("Population", picker.per_state(population.tolist()), theme.PERCENT, style=muted),
        Field("Difference", picker.per_class(shares - population[:, None]), "+0.0%;-0.0%;0.0%", style=muted),
    ]
    differences = picker.table(fields, [None] * len(fields)).column(4)
    marked = {"type": "cell", "criteria": "not between", "minimum": -_MARKED, "maximum": _MARKED}
    sheet.rules.append((differences, marked | {"format": theme.PLAIN.but(bold=True, color=theme.NAVY)}))
    return sheet
