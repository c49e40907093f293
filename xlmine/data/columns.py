"""What a model remembers of a column, so that scoring reads it as training did."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Self, get_args

from xlmine import saved

Kind = Literal["numeric", "date", "categorical", "ordered"]
KINDS: tuple[Kind, ...] = get_args(Kind)
EPOCH = datetime(1899, 12, 30)
"""Dates are held as Excel's serial numbers: days since this one."""
BLANK = "(blank)"
"""How a blank is shown among a column's values."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """The categories' labels in display order; a value's code is its position here."""
    whole: bool = False
    """Every training value was a whole number (for dates: had no time of day)."""

    @property
    def is_numeric(self) -> bool:
        """Held as floats: numbers and dates."""
        return self.kind in ("numeric", "date")

    def show(self, value: float) -> str:
        """A number, date serial or category code as a person would write it."""
        if not self.is_numeric:
            return self.levels[int(value)] if value >= 0 else BLANK
        if value != value:
            return BLANK
        if self.kind == "date":
            moment = EPOCH + timedelta(seconds=round(value * 86400))
            return moment.strftime("%Y-%m-%d" if self.whole else "%Y-%m-%d %H:%M")
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"

    def to_dict(self) -> saved.Json:
        return {"name": self.name, "kind": self.kind, "levels": list(self.levels), "whole": self.whole}

    @classmethod
    def from_dict(cls, data: saved.Json) -> Self:
        saved.require(data["kind"] in KINDS, "a column has an unknown kind")
        levels = saved.texts(data["levels"])
        saved.require(len(set(levels)) == len(levels), "a column repeats a category")
        return cls(saved.typed(data["name"], str), data["kind"], levels, saved.typed(data["whole"], bool))
