"""What a workbook records about each model besides the model itself."""

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any

import numpy as np

from xlmine import saved
from xlmine.errors import XlmineError
from xlmine.workbook.store.cells import from_cells, to_cells

VERSION = 1


class NewerError(XlmineError):
    pass


@dataclass
class Record:
    name: str
    defined_name: str
    number: int = 1
    """Its sheets' number, which also picks their tab colour."""
    task: str = ""
    algorithm: str = ""
    target: str | None = None
    rows: int = 0
    trained: str = ""
    """In ISO 8601, with the offset from UTC."""
    sequence: int = 0
    """The newest model has the highest."""
    recipe: saved.Json = field(default_factory=dict)
    sheets: dict[str, saved.Json] = field(default_factory=dict)
    """Role -> its "marker" (a defined name), its other "names", and its "inputs": key -> [row, column, default]."""

    def to_cells(self) -> list[str]:
        return to_cells(json.dumps({"version": VERSION, **asdict(self)}, separators=(",", ":"), default=_plain))

    @classmethod
    def from_cells(cls, cells: list[Any]) -> "Record":
        try:
            data = saved.typed(json.loads(from_cells(cells)), dict)
            if saved.whole(data["version"], low=1) > VERSION:
                raise NewerError("The Models sheet was written by a newer version of xlmine. Upgrade xlmine to use it.")
            record = cls(**{each.name: data[each.name] for each in fields(cls)})
            record._check()
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as problem:
            raise XlmineError(f"The model's record is damaged ({problem}). Train the model again.") from None
        return record

    def _check(self) -> None:
        saved.texts([self.name, self.defined_name, self.task, self.algorithm, self.target or ""])
        saved.require(self.defined_name.replace("_", "").isalnum(), "its name is malformed")
        self.number = saved.whole(self.number, 1, 9_999)
        self.rows, self.sequence = saved.whole(self.rows), saved.whole(self.sequence)
        datetime.fromisoformat(self.trained)
        saved.typed(self.recipe, dict)
        for sheet in self.sheets.values():
            saved.texts([sheet["marker"], *saved.typed(sheet["names"], list)])
            for row, column, _ in sheet["inputs"].values():
                saved.whole(saved.typed(row, int), high=2**20 - 1)
                saved.whole(saved.typed(column, int), high=2**14 - 1)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
