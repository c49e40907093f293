"""A value as `Rows` holds it, turned into what a cell holds."""

from datetime import datetime, timedelta

from xlmine.data.columns import EPOCH, FIRST_DAY, LAST_DAY, Column
from xlmine.sheets import theme


def as_cell(column: Column, value: float) -> float | str | datetime:
    """A number, a date, or a category's label."""
    if column.kind == "date":
        return EPOCH + timedelta(seconds=round(min(max(value, FIRST_DAY), LAST_DAY) * 86400))
    return value if column.is_numeric else column.show(value)


def date_format(column: Column) -> str | None:
    if column.kind != "date":
        return None
    return theme.DATE if column.whole else theme.DATE_TIME
