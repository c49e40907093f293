"""The Attribute Discrimination sheet: which states set one class apart from the rest."""

from dataclasses import replace

import numpy as np

from xlmine.reports.classify.class_picker import ClassPicker
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Sheet

ROLE = "Attribute Discrimination"
_POINTS = "0.0%;;"


def build(trained: Trained) -> Sheet:
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), "", LEFT + 5)
    picker = ClassPicker(sheet, trained)
    sentence = (
        "What sets the picked class apart, strongest first. A bar is the gap between a state's share in that class "
        "and its share in the rest, and stands on the side where the state is more common."
    )
    layout.paragraph(sheet, 1, sentence + picker.cut_note(), LEFT + 5, theme.NOTE)
    counts, sizes, classes = picker.counts, picker.sizes, picker.classes
    inside = counts / np.maximum(sizes, 1)
    outside = (counts.sum(axis=1, keepdims=True) - counts) / np.maximum(sizes.sum() - sizes, 1)
    gap = inside - outside
    picker.sort_by(np.abs(gap))

    rest = classes[::-1] if len(classes) == 2 else ["the rest"] * len(classes)
    longest = float(np.abs(gap).max()) or 1.0
    bars = Field("", (), _POINTS, bar_high=longest, width=26)
    share = Field("", (), theme.PERCENT, width=16, style=theme.BODY.but(color=theme.MUTED))
    fields = [
        replace(bars, values=picker.per_class(np.maximum(gap, 0)), bar=theme.NAVY),
        replace(bars, values=picker.per_class(np.maximum(-gap, 0)), bar=theme.GREY),
        replace(share, values=picker.per_class(inside)),
        replace(share, values=picker.per_class(outside)),
    ]
    picker.table(
        fields, [[f"{verb} {side}" for side in sides] for verb in ("Favours", "Share of") for sides in (classes, rest)]
    )
    return sheet
