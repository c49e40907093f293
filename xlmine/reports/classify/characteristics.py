"""The Attribute Characteristics sheet: what the rows of one class are typically like."""

import numpy as np

from xlmine.reports.classify.class_picker import ClassPicker
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Attribute Characteristics"


def build(trained: Trained) -> Sheet:
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), "", LEFT + 3)
    picker = ClassPicker(sheet, trained)
    sentence = "What the picked class is typically like: the probability of each state within it, the likeliest first."
    layout.paragraph(sheet, 1, sentence + picker.cut_note(), LEFT + 3, theme.NOTE)
    shares = picker.counts / np.maximum(picker.sizes, 1)
    picker.sort_by(shares)
    population = (picker.counts.sum(axis=1) / picker.sizes.sum()).tolist()
    fields = [
        Field("Probability", picker.per_class(shares), theme.PERCENT, bar=theme.NAVY, width=40),
        Field("Population", picker.per_state(population), theme.PERCENT, style=theme.BODY.but(color=theme.MUTED)),
    ]
    picker.table(fields, [None, None])
    return sheet
