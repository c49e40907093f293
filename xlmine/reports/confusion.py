"""A confusion matrix, as several sheets show it."""

from collections.abc import Sequence

import numpy as np

from xlmine.reports import layout, theme
from xlmine.reports.layout import LEFT, Field
from xlmine.reports.sheet import Sheet


def confusion_matrix(
    sheet: Sheet, row: int, counts: np.ndarray, classes: Sequence[str], colors: Sequence[str], left: int = LEFT
) -> int:
    """Actual classes down, predicted across, with the right answers shaded. Returns the next row."""
    totals = counts.sum(axis=1)
    few = len(classes) <= 4
    fields = [
        Field("Actual" if few else "Actual (down) by predicted (across)", classes, max_width=36),
        *(
            Field(f"Predicted {name}" if few else name, counts[:, i], theme.COUNT, color=colors[i], max_width=18)
            for i, name in enumerate(classes)
        ),
        Field("Right", np.where(totals > 0, counts.diagonal() / np.maximum(totals, 1), np.nan), theme.PERCENT),
    ]
    placed = layout.table(sheet, row, fields, left)
    for (actual, predicted), count in np.ndenumerate(counts):
        position = row + 1 + actual, left + 1 + predicted
        style = sheet.cells[position][1]
        if actual == predicted:
            sheet.put(*position, count, style.but(bold=True, fill=theme.tint(colors[actual], 0.25)))
        elif not count:
            sheet.put(*position, count, style.but(color=theme.GREY))
    return placed.next_row
