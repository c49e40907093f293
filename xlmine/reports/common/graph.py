"""Nodes and arrows as a native scatter chart, which a "links shown" cell thins to the strongest without macros.

Each link is a series whose points turn to #N/A once its rank passes that cell. Nodes stand on two facing arcs, evenly
spaced from top to bottom with their labels outside, so that no two labels can meet.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from xlmine.data.area import Area, cell_name
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Chart, Formula, Input, Series, Sheet

CENTRE = -1
"""In an `Arrow`, the node in the middle."""
MAX_NODES = 40
MAX_ARROWS = 150
"""With `MAX_NODES`, this keeps a chart under Excel's 255 series."""
WIDTH = 800
_LABEL_LENGTH = 26
_NODE_RADIUS = 9
TABLE = LEFT + 3
"""The first column of the tables beside the picture."""
_SHOWN_CELL = cell_name(TOP, LEFT + 1, absolute=True)


@dataclass(frozen=True)
class Arrow:
    start: int
    end: int
    strength: float
    color: str = theme.NAVY
    directed: bool = True
    """If not, it is a thin dashed line with no head."""


def network_sheet(
    role: str,
    title: str,
    sentence: str,
    nodes: Sequence[str],
    arrows: Sequence[Arrow],
    fields: Sequence[Field],
    centre: str | None = None,
    edited: Mapping[str, Any] | None = None,
) -> Sheet:
    """The picture of `arrows`, strongest first, beside a table whose first rows are theirs."""
    last = TABLE + len(fields)
    sheet = layout.new_sheet(role, title, sentence, last)
    sheet.widths |= {LEFT: 13, LEFT + 1: 8, LEFT + 2: (WIDTH + 20) / 7 - 23}
    shown = _links_shown(sheet, len(arrows), edited or {})
    sheet.charts.append((TOP + 2, LEFT, graph_chart(sheet, nodes, arrows, _SHOWN_CELL, shown, last + 3, centre)))
    ranks = [rank if rank <= len(arrows) else None for rank in range(1, len(fields[0].values) + 1)]
    link_table(sheet, TOP + 2, fields, ranks)
    sheet.one_page = True
    return sheet


def link_table(sheet: Sheet, row: int, fields: Sequence[Field], ranks: Sequence[int | None]) -> int:
    """A table beside the picture, in which links that are not shown turn grey. Returns the next row."""
    body = layout.table(sheet, row, [Field("Rank", ranks, "0"), *fields], TABLE).body
    if ranks:
        rank = "$" + cell_name(body.top, TABLE)
        faded = {"type": "formula", "criteria": f'=OR({rank}="",{rank}>{_SHOWN_CELL})'}
        sheet.rules.append((body, faded | {"format": theme.PLAIN.but(color=theme.GREY)}))
    return body.bottom + 1


def _links_shown(sheet: Sheet, count: int, edited: Mapping[str, Any]) -> int:
    """Write the cell that thins the picture, with its label on the left. Returns its value."""
    kept = edited.get("links shown")
    shown = int(kept) if kept is not None and kept in range(MAX_ARROWS + 1) else count
    sheet.put(TOP, LEFT, "Links shown", theme.PLAIN.but(bold=True))
    sheet.put(TOP, LEFT + 1, shown, theme.INPUT.but(align="center"))
    sheet.put(TOP, LEFT + 2, f"of {count}. Type a smaller number to keep only the strongest.", theme.NOTE.but(indent=1))
    sheet.inputs.append(Input("links shown", TOP, LEFT + 1, low=0, high=MAX_ARROWS, whole=True))
    return shown


def graph_chart(
    sheet: Sheet,
    nodes: Sequence[str],
    arrows: Sequence[Arrow],
    shown_cell: str,
    shown: int,
    helper_column: int,
    centre: str | None = None,
) -> Chart:
    """The picture of `arrows`, strongest first. Its points go into two hidden columns from `helper_column`."""
    height = max(380, 38 * math.ceil(len(nodes) / 2) + 80, 520 if len(nodes) > 8 else 0)
    places = _places(_ring_order(len(nodes), arrows), height)
    helper = _Points(sheet, helper_column, shown_cell, shown)
    spokes = sum(CENTRE in (arrow.start, arrow.end) for arrow in arrows)
    hub = np.array([3.6 * layout.text_width(_short(centre or ""), bold=True, size=12) + 16, 20]) + 1.6 * spokes
    strongest = max((arrow.strength for arrow in arrows), default=0) or 1
    series = []
    for rank, arrow in reversed(list(enumerate(arrows, 1))):
        weight = math.sqrt(arrow.strength / strongest)
        color, width = theme.tint(arrow.color, 0.55 + 0.45 * weight), 0.75 + 4.25 * weight
        path = _path(arrow, places, hub, centre is not None)
        stroke = {"color": color, "width": round(width * 4) / 4}
        if arrow.directed:
            path = _with_head(path, 7 + 1.5 * width)
        else:
            stroke = {"color": arrow.color, "width": 1.25, "dash_type": "dash"}
        line = {"line": stroke, "marker": {"type": "none"}}
        series.append(helper.series(f"Link {rank}", path, line, [rank] * len(path)))
    for index, name in enumerate(nodes):
        label = {"position": "right" if places[index][0] > 0 else "left", "font": _font(10, theme.INK)}
        beside = places[index : index + 1] + np.sign(places[index]) * [_NODE_RADIUS, 0]
        series.append(helper.series(_short(name), beside, _node(None, label)))
    directed = [(rank, arrow) for rank, arrow in enumerate(arrows, 1) if arrow.directed]
    first_rank = {end: rank for rank, arrow in reversed(directed) for end in (arrow.start, arrow.end)}
    ranks = [first_rank.get(index, MAX_ARROWS + 1) for index in range(len(nodes))]
    series.append(helper.series("Linked", places, _node(theme.NAVY), ranks))
    series.append(helper.series("Not linked", places, _node(theme.RULE), ranks, while_shown=False))
    if centre is not None:
        label = {"position": "center", "font": _font(12, theme.WHITE) | {"bold": True}, "fill": {"color": theme.NAVY}}
        label["border"] = {"color": theme.NAVY, "width": 9}
        series.append(helper.series(_short(centre), np.zeros((1, 2)), _node(theme.NAVY, label)))
    return Chart(
        "scatter straight_with_markers",
        series,
        x_axis=_axis(WIDTH),
        y_axis=_axis(height),
        width=WIDTH,
        height=height,
        plot_area={"layout": {"x": 0.005, "y": 0.005, "width": 0.99, "height": 0.99}},
    )


class _Points:
    """Writes each series' points down two hidden columns."""

    def __init__(self, sheet: Sheet, column: int, shown_cell: str, shown: int) -> None:
        self.sheet, self.column, self.shown_cell, self.shown, self.row = sheet, column, shown_cell, shown, 0
        sheet.hidden_columns |= {column, column + 1}

    def series(
        self,
        name: str,
        points: np.ndarray,
        options: dict[str, Any],
        ranks: Sequence[int] = (),
        while_shown: bool = True,
    ) -> Series:
        """A point with a rank is there only while the link of that rank is shown, or only while it is not."""
        top = self.row
        for index, (x, y) in enumerate(points.round(1).tolist()):
            if ranks:
                text = f"=IF({ranks[index]}{'<=' if while_shown else '>'}{self.shown_cell},{y},NA())"
                y = Formula(text, y if (ranks[index] <= self.shown) == while_shown else "#N/A")
            self.sheet.put(self.row, self.column, x)
            self.sheet.put(self.row, self.column + 1, y)
            self.row += 1
        xs, ys = (Area(top, column, self.row - 1, column) for column in (self.column, self.column + 1))
        return Series(name, ys, xs, options)


def _ring_order(count: int, arrows: Sequence[Arrow]) -> list[int]:
    """Nodes in an order round the ring that keeps linked ones together. A tree's links then never cross."""
    chords = [(a.start, a.end) for a in arrows if CENTRE not in (a.start, a.end)]
    order: list[int] = []
    waiting = list(reversed(range(count)))
    while waiting:
        if (node := waiting.pop()) not in order:
            order.append(node)
            waiting += [a + b - node for a, b in reversed(chords) if node in (a, b)]
    if not chords:
        return order
    ends, best = np.array(chords), np.array(order)
    least, improved = _tangle(best, ends), True
    while improved:
        improved = False
        for i, j in combinations(range(count), 2):
            trial = best.copy()
            trial[i : j + 1] = trial[i : j + 1][::-1]
            if (tangle := _tangle(trial, ends)) < least:
                best, least, improved = trial, tangle, True
    return best.tolist()


def _tangle(order: np.ndarray, ends: np.ndarray) -> int:
    """Crossings, which count most, plus the links' lengths round the ring."""
    low, high = np.sort(np.argsort(order)[ends], axis=1).T
    crossings = (low[:, None] < low) & (low < high[:, None]) & (high[:, None] < high)
    return int(6 * crossings.sum() + np.minimum(high - low, len(order) - high + low).sum())


def _places(order: Sequence[int], height: int) -> np.ndarray:
    """Pixels from the middle: down the right arc, then up the left."""
    places = np.zeros((len(order), 2))
    half = math.ceil(len(order) / 2)
    for side, members in ((1, order[:half]), (-1, order[half:])):
        for index, node in enumerate(members):
            level = side * (1 - (2 * index + 1) / len(members))
            places[node] = side * (WIDTH / 2 - 175) * math.sqrt(1 - (0.97 * level) ** 2), level * (height / 2 - 12)
    return places


def _path(arrow: Arrow, places: np.ndarray, hub: np.ndarray, around_centre: bool) -> np.ndarray:
    """From the edge of one node to the edge of the other."""
    if CENTRE in (arrow.start, arrow.end):
        outer = places[max(arrow.start, arrow.end)]
        path = np.array([outer * (1 - (_NODE_RADIUS + 3) / np.hypot(*outer)), outer / np.hypot(*(outer / hub))])
        return path if arrow.end == CENTRE else np.array([np.zeros(2), path[0]])
    start, end = places[arrow.start], places[arrow.end]
    middle, length = (start + end) / 2, np.hypot(*(end - start))
    outward = np.array([end[1] - start[1], start[0] - end[0]]) / length
    outward *= 1 if outward @ middle >= 0 else -1
    clearance = outward @ middle
    bow = -min(0.3 * length + 14, 70) * (1 if arrow.start < arrow.end else 0.6)
    if around_centre:
        bow = max(bow, 70 - clearance)
    steps = np.linspace(0, 1, 200)[:, None]
    curve = start + steps * (end - start) + 4 * steps * (1 - steps) * bow * outward
    clear = (np.hypot(*(curve - start).T) > _NODE_RADIUS) & (np.hypot(*(curve - end).T) > _NODE_RADIUS + 3)
    return curve[clear][np.linspace(0, clear.sum() - 1, 13).astype(int)]


def _with_head(path: np.ndarray, size: float) -> np.ndarray:
    """Charts have no arrowheads that every program draws, so the line itself traces one."""
    tip = path[-1]
    back = (path[-2] - tip) / np.hypot(*(path[-2] - tip)) * size
    across = np.array([-back[1], back[0]]) * 0.42
    return np.array([*path, tip + back + across, tip, tip + back - across])


def _node(fill: str | None, label: dict[str, Any] | None = None) -> dict[str, Any]:
    dot = {"type": "circle", "size": 13, "fill": {"color": fill}, "border": {"color": fill}}
    marker = dot if fill else {"type": "none"}
    labels = {"data_labels": {"series_name": True, **label}} if label else {}
    return {"line": {"none": True}, "marker": marker, **labels}


def _font(size: int, color: str) -> dict[str, Any]:
    return {"name": theme.FONT, "size": size, "color": color}


def _axis(pixels: int) -> dict[str, Any]:
    return {"min": -pixels / 2, "max": pixels / 2, "visible": False, "major_gridlines": {"visible": False}}


def _short(name: str) -> str:
    return "\n".join(layout.shorten(line, _LABEL_LENGTH) for line in name.split("\n"))
