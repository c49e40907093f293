"""Explore's sheets: an overview of the columns, and each one's statistics, frequency table and chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlmine.data.area import Area
from xlmine.data.columns import BLANK, Column
from xlmine.prepare.distribution import Distribution
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Chart, Series, Sheet

ROLE = "Explore"
OVERVIEW = "Explore Overview"
_FREQUENCIES = LEFT + 3
_CHART_WIDTH = 500
_PAGE_ROWS = 48
_OVERVIEW_STATISTICS = (
    "Blanks", "Distinct values", "Minimum", "Median", "Mean", "Maximum", "Standard deviation", "Most common",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Explored:
    distribution: Distribution
    statistics: dict[str, Any]


@dataclass(frozen=True)
class Classes:
    target: str
    labels: Sequence[str]
    positive: int

    @property
    def captions(self) -> list[str]:
        """The labels, with the target's name where one such as "1" would mean nothing alone."""
        return [label if any(map(str.isalpha, label)) else f"{self.target} = {label}" for label in self.labels]


def overview(columns: Sequence[Explored], address: str) -> Sheet:
    """One row per column."""
    size = int(columns[0].distribution.counts.sum())
    found = [name for name in _OVERVIEW_STATISTICS if any(name in column.statistics for column in columns)]
    sentence = f"The {len(columns)} columns of {address} ({size:,} rows) at a glance."
    sheet = layout.new_sheet(OVERVIEW, OVERVIEW, sentence, LEFT + len(found) + 2)
    fields = [
        Field("Column", [column.distribution.column.name for column in columns]),
        Field("Kind", [column.distribution.column.kind.capitalize() for column in columns]),
        Field("Share blank", [column.distribution.blanks / size for column in columns], "0.0%;;", bar=theme.GREY),
        *(Field(name, [column.statistics.get(name) for column in columns], max_width=36) for name in found),
    ]
    body = layout.table(sheet, TOP, fields, main=True).body
    for row, column in enumerate(columns, body.top):
        for position, name in enumerate(found, LEFT + 3):
            _put_statistic(sheet, row, position, column, name, "left" if name == "Most common" else "right")
    return sheet


def details(
    columns: Sequence[Explored], address: str, method: str, classes: Classes | None, own_edges: Sequence[str] = ()
) -> Sheet:
    """One block per column. Those named in `own_edges` have the user's bins."""
    chart_column = _FREQUENCIES + 6 + (len(classes.labels) + 1 if classes else 0)
    sentence = f"How the values of {address} are spread."
    if numbers := [each.distribution.column.name for each in columns if each.distribution.column.is_numeric]:
        kinds = {"your own" if name in own_edges else method: None for name in numbers}
        sentence += (
            f" Numbers are in {' or '.join(kinds)} bins, each holding its From value; the last also holds its To value."
        )
    if classes:
        sentence += f" Each bar is split by {classes.target}."
    title = f"{ROLE}: {columns[0].distribution.column.name}" if len(columns) == 1 else ROLE
    sheet = layout.new_sheet(ROLE, title, sentence, chart_column)
    sheet.widths |= {LEFT + 2: 2, chart_column - 1: 2, chart_column: _CHART_WIDTH / 7}
    row = page_top = TOP
    for column in columns:
        height = max(len(column.distribution.labels) + 2, 13)
        if row + height - page_top > _PAGE_ROWS and row > TOP:
            sheet.page_breaks.append(page_top := row)
        layout.section(sheet, row, column.distribution.column.name)
        _statistics(sheet, row + 1, column)
        labels, counts = _frequencies(sheet, row + 1, column, classes)
        chart = _chart(column.distribution, labels, counts, classes, height * layout.ROW_PIXELS - 6)
        sheet.charts.append((row + 1, chart_column, chart))
        row += height + 1
    if not numbers:
        sheet.hidden_columns |= {_FREQUENCIES + 1, _FREQUENCIES + 2}
    return sheet


def _statistics(sheet: Sheet, row: int, column: Explored) -> None:
    names = list(column.statistics)
    layout.table(sheet, row, [Field("Statistic", names), Field("Value", [None] * len(names), "General", width=12)])
    for offset, name in enumerate(names, 1):
        _put_statistic(sheet, row + offset, LEFT + 1, column, name, "right")


def _put_statistic(sheet: Sheet, row: int, position: int, column: Explored, name: str, align: str) -> None:
    value = column.statistics.get(name)
    number_format = theme.COUNT if isinstance(value, int) else _number_format(column.distribution.column, value)
    if name in ("Standard deviation", "Skewness"):
        number_format = layout.number_format([value])
    style = theme.BODY.but(format=number_format, align=align, indent=1, wrap=isinstance(value, str))
    sheet.put(row, position, value, style)
    sheet.widen(position, min(layout.text_width(layout.shown(value, number_format)) + 3, 30))


def _number_format(column: Column, *values: Any) -> str | None:
    if column.kind == "date":
        return theme.DATE if column.whole else theme.DATE_TIME
    return layout.number_format(values) if column.is_numeric else None


def _frequencies(sheet: Sheet, row: int, explored: Explored, classes: Classes | None) -> tuple[Area, list[Area]]:
    """Returns where the labels went, and the counts to chart."""
    spread = explored.distribution
    column, counts = spread.column, spread.counts
    # Of a number that is only ever 0 or 1, "from 0 to 0.2" would say nothing.
    ranged = column.is_numeric and explored.statistics["Distinct values"] > 2
    edges = spread.bins.edges.tolist() if ranged else []
    pad = [None] * (len(counts) - len(edges[1:]))
    edge_format = _number_format(column, *edges)
    fields = [
        Field("Bin" if ranged else "Value", spread.labels, max_width=36),
        Field("From" if ranged else "", edges[:-1] + pad, edge_format),
        Field("To" if ranged else "", edges[1:] + pad, edge_format),
        Field("Rows", counts, theme.COUNT),
        Field("Share", counts / counts.sum(), theme.PERCENT),
    ]
    if classes:
        colors = _colors(classes)
        fields += [
            Field(c, spread.by_class[:, i], theme.COUNT, color=colors[i]) for i, c in enumerate(classes.captions)
        ]
        rate = np.where(counts > 0, spread.by_class[:, classes.positive] / np.maximum(counts, 1), np.nan)
        header = f"% {classes.captions[classes.positive]}"
        fields.append(Field(header, rate, theme.PERCENT, bar=colors[classes.positive], width=14))
    placed = layout.table(sheet, row, fields, _FREQUENCIES)
    return placed.column(0), [placed.column(i) for i in (range(5, 5 + len(classes.labels)) if classes else [3])]


def _colors(classes: Classes) -> list[str]:
    colors = theme.class_colors(len(classes.labels), classes.positive)
    return [theme.GREY if label == BLANK else color for label, color in zip(classes.labels, colors, strict=True)]


def _chart(spread: Distribution, labels: Area, counts: list[Area], classes: Classes | None, height: int) -> Chart:
    """A histogram for numbers; bars for categories, whose labels then have room."""
    title = layout.shorten(spread.column.name, 45)
    if spread.pooled:
        shown = len(spread.labels) - 1 - bool(spread.blanks)
        labels, *counts = (Area(a.top, a.left, a.top + shown - 1, a.right) for a in (labels, *counts))
        title += f": the {shown} most common"
    names, colors = (classes.captions, _colors(classes)) if classes else (["Rows"], [theme.BLUE])
    look: dict[str, Any] = {"gap": 8 if spread.column.is_numeric else 45}
    if not classes and len(spread.labels) <= 20:
        look["data_labels"] = {"value": True, "font": {"name": theme.FONT, "size": 9, "color": theme.MUTED}}
    series = [
        Series(name, area, labels, look | {"fill": {"color": color}})
        for name, area, color in zip(names, counts, colors, strict=True)
    ]
    upright = spread.column.is_numeric
    kind = ("column" if upright else "bar") + (" stacked" if classes else "")
    rows_axis = {"name": "Rows", "num_format": theme.COUNT, "min": 0}
    if spread.counts.max() < 8:
        rows_axis["major_unit"] = 1
    across, up = ({}, rows_axis) if upright else (rows_axis | {"label_position": "high"}, {"reverse": True})
    return Chart(kind, series, title, across, up, legend=bool(classes), width=_CHART_WIDTH, height=height)
