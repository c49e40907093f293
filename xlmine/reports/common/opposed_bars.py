"""Two columns of a table in which bars grow left for what lowers, and right for what raises."""

import math
from collections.abc import Sequence

from xlmine.data.area import Area
from xlmine.sheets import theme
from xlmine.sheets.layout import Field
from xlmine.sheets.sheet import Sheet


def bar_fields(left: str, right: str, rows: int) -> list[Field]:
    """A table's two columns for `opposed_bars`, which fills them."""
    sides = ((left, "right"), (right, "left"))
    return [Field(header, [None] * rows, width=20, style=theme.BODY.but(align=align)) for header, align in sides]


def opposed_bars(
    sheet: Sheet, left: Area, values: Sequence[float], colors: tuple[str, str], shown: str = theme.SCORE
) -> None:
    """Bars that grow left in `left` for negative values, and right in the next column for positive ones."""
    high = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    for side, (sign, color) in enumerate(zip((-1, 1), colors, strict=True)):
        area = Area(left.top, left.left + side, left.bottom, left.left + side)
        for row, value in enumerate(values, left.top):
            style = theme.BODY.but(format=shown, align="left" if side else "right", indent=side)
            sheet.put(row, area.left, value if sign * value > 0 else None, style)
        ends = {"min_value": min(sign * high, 0), "max_value": max(sign * high, 0)}
        rule = {"type": "data_bar", "bar_color": theme.bar(color), "bar_solid": True, "bar_no_border": True}
        negative = {"bar_negative_color": theme.bar(color), "bar_axis_color": theme.GREY}
        sheet.rules.append((area, rule | negative | ends | {"min_type": "num", "max_type": "num"}))
