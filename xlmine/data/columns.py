"""What a model remembers of a column, so that scoring reads it as training did."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Self, get_args

from xlmine import saved

Kind = Literal["numeric", "date", "categorical", "ordered"]
KINDS: tuple[Kind, ...] = get_args(Kind)
EPOCH = datetime(1899, 12, 30)
"""Dates are held as Excel's serial numbers: days since this one."""
FIRST_DAY, LAST_DAY = (datetime.min - EPOCH).days, (datetime.max - EPOCH).days
BLANK = "(blank)"
"""How a blank is shown among a column's values."""
NEW = "(new)"
"""How a category that a model never saw is shown."""
NOTATIONS: dict[str, tuple[str, str]] = {"numeric": (".", ","), "date": ("mdy", "dmy")}
"""The two ways in which text may spell each kind: decimal marks, and orders of day and month."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """The categories' labels in display order; a value's code is its position here."""
    whole: bool = False
    """Every training value was a whole number (for dates: had no time of day)."""
    notation: str = ""
    """How training read text such as 1,234 or 01/02/2024: one of `NOTATIONS`, or "" if it met none."""

    @property
    def is_numeric(self) -> bool:
        """Held as floats: numbers and dates."""
        return self.kind in ("numeric", "date")

    @property
    def new_code(self) -> int:
        """The code of any category that is not among the levels."""
        return len(self.levels)

    def show(self, value: float) -> str:
        """A number, date serial or category code as a person would write it."""
        if not self.is_numeric:
            if value == self.new_code:
                return NEW
            return self.levels[int(value)] if value >= 0 else BLANK
        if value != value:
            return BLANK
        if self.kind == "date":
            moment = EPOCH + timedelta(seconds=round(min(max(value, FIRST_DAY), LAST_DAY) * 86400))
            return moment.strftime("%Y-%m-%d" if self.whole else "%Y-%m-%d %H:%M")
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"

    def check(self) -> None:
        """Refuse a stored column that makes no sense."""
        saved.require(len(set(self.levels)) == len(self.levels), "a column repeats a category")
        saved.require(self.notation in ("", *NOTATIONS.get(self.kind, ())), "a column has an unknown notation")

    def to_dict(self) -> saved.Json:
        data = {"name": self.name, "kind": self.kind, "levels": list(self.levels), "whole": self.whole}
        return data | ({"notation": self.notation} if self.notation else {})

    @classmethod
    def from_dict(cls, data: saved.Json) -> Self:
        saved.require(data["kind"] in KINDS, "a column has an unknown kind")
        levels = saved.texts(data["levels"])
        saved.require(len(set(levels)) == len(levels), "a column repeats a category")
        notation = data.get("notation", "")
        saved.require(notation in ("", *NOTATIONS.get(data["kind"], ())), "a column has an unknown notation")
        return cls(saved.typed(data["name"], str), data["kind"], levels, saved.typed(data["whole"], bool), notation)
