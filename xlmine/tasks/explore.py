"""Explore: describe a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.columns import BLANK, Column
from xlmine.data.encoding import describe, encode
from xlmine.data.rows import Examples, Rows
from xlmine.data.table import Reading, Table
from xlmine.errors import XlmineError, find
from xlmine.prepare.binning import METHODS, fit_bins
from xlmine.prepare.distribution import Distribution, distribution, statistics
from xlmine.reports.explore import sheets as report
from xlmine.reports.explore.sheets import Classes, Explored
from xlmine.reports.score.scores import blocks_beside, renamed, repeated
from xlmine.sheets.layout import Field, data_sheet
from xlmine.tasks.outcome import Outcome
from xlmine.training.trainer import class_of_interest
from xlmine.workbook.interface import Changes, NewCells, Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store

MAX_CLASSES = 50
MAX_COLUMNS = 250


@dataclass(frozen=True, kw_only=True)
class ExploreRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    columns: Sequence[str] = ()
    """None named means all."""
    bins: int = 5
    method: str = "equal-width"
    target: str | None = None
    binned: Literal["sheet", "beside"] | None = None
    """Also write the binned columns: with the table on a new sheet, or in the empty columns beside it."""


def explore(book: Workbook, request: ExploreRequest) -> Outcome:
    method = find("binning method", request.method, METHODS)
    table = read(book, request.source, request.reading, [*request.columns, *filter(None, [request.target])])
    names = list(dict.fromkeys(_find(table, name) for name in request.columns)) or list(table.frame.columns)
    if len(names) > MAX_COLUMNS:
        raise XlmineError(f"Explore draws at most {MAX_COLUMNS} columns at a time, not {len(names):,}. Choose some.")
    classes, y = split_by(table, request.target)
    explored, binned = [], {}
    for index, name in enumerate(names):
        progress.report(f"Exploring {name}", index / len(names))
        column, values = _values(table, name, categorical=classes is not None and name == classes.target)
        spread = _spread(column, values, request.bins, method, classes, y)
        explored.append(Explored(spread, statistics(column, values)))
        if request.binned and column.is_numeric:
            binned[f"{name} (binned)"] = pd.Categorical.from_codes(spread.bins.codes(values), spread.bins.labels)
    if request.binned and not binned:
        raise XlmineError(
            "There is no binned column to write: only numbers and dates are binned. Choose such a column."
        )

    sheets = [report.overview(explored, table.address)] if len(names) > 1 else []
    sheets.append(report.details(explored, table.address, method, classes))
    added = renamed([Field(header, labels) for header, labels in binned.items()], list(table.frame.columns))
    if request.binned == "sheet":
        sheets.append(
            data_sheet("Binned Data", [*repeated(table, list(table.frame), np.arange(len(table.frame))), *added])
        )
    changes = Store(book).add(sheets)
    if request.binned == "beside":
        changes += Changes(cells=[NewCells(table.sheet, blocks_beside(table, added))])
    book.apply(changes)
    facts = {
        "rows": len(table.frame),
        "columns": {name: _facts(one) for name, one in zip(names, explored, strict=True)},
    }
    line = f"Explored {len(names)} column{'s' * (len(names) > 1)} and {len(table.frame):,} rows of {table.address}."
    return Outcome([line], table.warnings, facts, changes.results)


def preview(table: Table, column: str, bins: int, method: str, target: str | None = None) -> Distribution:
    """One column as `explore` would count it."""
    classes, y = split_by(table, target)
    return _spread(*_values(table, _find(table, column), column == target), bins, method, classes, y)


def _find(table: Table, name: str) -> str:
    return find("column", name, table.frame.columns, f"in {table.address}")


def _values(table: Table, name: str, categorical: bool) -> tuple[Column, np.ndarray]:
    column = describe(table.frame[name], categorical)
    return column, encode(table.frame, [column]).rows.values[0]


def split_by(table: Table, target: str | None) -> tuple[Classes | None, np.ndarray | None]:
    """The target's classes, with rows that have none as a last class, and each row's code."""
    if target is None:
        return None, None
    column, y = _values(table, _find(table, target), categorical=True)
    count = len(column.levels)
    if not 1 <= count <= MAX_CLASSES:
        raise XlmineError(
            f'"{column.name}" has {count:,} different values, so bins cannot be split by it. '
            f"Choose a target with 1 to {MAX_CLASSES} classes."
        )
    labels = [*column.levels, *[BLANK] * bool((y < 0).any())]
    positive = class_of_interest(Examples(Rows.blanks(()), column, y[y >= 0]))
    return Classes(column.name, labels, positive), np.where(y < 0, count, y)


def _spread(
    column: Column, values: np.ndarray, bins: int, method: str, classes: Classes | None, y: np.ndarray | None
) -> Distribution:
    if classes is None or y is None:
        return distribution(column, values, fit_bins(column, values, bins, method))
    teaching = np.array(classes.labels)[y] != BLANK if method == "entropy" else slice(None)
    fitted = fit_bins(column, values[teaching], bins, method, y[teaching])
    if len(fitted.edges):
        fitted = replace(fitted, edges=np.array([np.nanmin(values), *fitted.cuts, np.nanmax(values)]))
    return distribution(column, values, fitted, y, len(classes.labels))


def _facts(explored: Explored) -> dict[str, object]:
    spread = explored.distribution
    return {
        "kind": spread.column.kind,
        "statistics": explored.statistics,
        "edges": spread.bins.edges.tolist(),
        "counts": dict(zip(spread.labels, spread.counts.tolist(), strict=True)),
    }
