"""Reading a table as a stored model needs it, whatever its columns are called."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from xlmine.data.columns import Column
from xlmine.data.encoding import Encoded, encode
from xlmine.data.table import Reading, Table
from xlmine.errors import find, fold
from xlmine.scoring.matching import Matches, require_matches
from xlmine.workbook.interface import Readable, Source
from xlmine.workbook.reading import read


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
