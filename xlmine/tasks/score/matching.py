"""Reading a table as a stored model needs it, whatever its columns are called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import Encoded, encode
from xlmine.data.table import Reading, Table
from xlmine.errors import find, fold
from xlmine.models.model import Model
from xlmine.notices import Notice
from xlmine.scoring.matching import Matches, require_matches
from xlmine.workbook.interface import Readable, Source
from xlmine.workbook.reading import read


@dataclass(frozen=True, eq=False)
class Matched:
    model: Model
    """As it reads this table. Its inputs may differ from the stored model's."""
    table: Table
    matches: Matches
    encoded: Encoded
    notices: Sequence[Notice] = ()

    @property
    def cells(self) -> dict[str, Sequence[Any]]:
        """Each input's cells as they stand, unless it is taken as blank."""
        return {name: self.table.cells[column] for name, column in self.matches.items() if column}


def read_for(
    book: Readable, source: Source, reading: Reading, model: Model, matching: Mapping[str, str | None]
) -> Matched:
    return Matched(model, *read_matched(book, source, reading, model.inputs, matching))


def read_matched(
    book: Readable, source: Source, reading: Reading, columns: Sequence[Column], matching: Mapping[str, str | None]
) -> tuple[Table, Matches, Encoded]:
    """The table, which of its columns feeds each of `columns`, and their values read as they were in training."""
    names = [column.name for column in columns]
    given = {find("input", name, names, "in this model"): column for name, column in matching.items()}

    def read_as(headers: Matches) -> Table:
        like = [replace(column, name=name) for column in columns if (name := headers[column.name])]
        return read(book, source, reading, wanted=[column.name for column in like], like=like)

    expected = {name: given.get(name, name) for name in names}
    table = read_as(expected)
    matches = require_matches(names, list(table.frame.columns), given, table.address)
    if any(fold(matches[name] or "") != fold(expected[name] or "") for name in names):
        table = read_as(matches)
    blank = pd.Series(np.nan, table.frame.index)
    frame = pd.DataFrame({name: table.frame[header] if header else blank for name, header in matches.items()})
    return table, matches, encode(frame, columns)
