"""The Dependency Network sheet: which inputs bear on the target, and on each other."""

from collections.abc import Sequence

from xlmine.data.area import Area, cell_name
from xlmine.reports import graph, layout, theme
from xlmine.reports.graph import CENTRE, Arrow
from xlmine.reports.layout import LEFT, TOP, Field
from xlmine.reports.sheet import Sheet
from xlmine.reports.trained import Trained

ROLE = "Dependency Network"
_TABLE = LEFT + 3


def build(trained: Trained) -> Sheet:
    influence, target = trained.influence, trained.model.target.name
    names = influence.names
    arrows = sorted((Arrow(*link) for link in influence.links), key=lambda arrow: -arrow.strength)
    nodes, drawn = _drawable(len(names), arrows)
    sentence = f"The thicker an arrow, the stronger the link. Strength is {influence.measure}."
    if len(nodes) < len(names):
        sentence += f" The picture has the {len(nodes)} strongest of {len(names)} inputs."
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), sentence, _TABLE + 3)
    sheet.widths |= {LEFT: 13, LEFT + 1: 8, LEFT + 2: (graph.WIDTH + 20) / 7 - 23}
    shown_cell, shown = graph.links_shown_cell(sheet, TOP, LEFT + 1, len(drawn), trained.edited.get(ROLE, {}))

    position = {node: index for index, node in enumerate(nodes)} | {CENTRE: CENTRE}
    placed_arrows = [Arrow(position[arrow.start], position[arrow.end], arrow.strength) for arrow in drawn]
    chart = graph.graph_chart(sheet, [names[n] for n in nodes], placed_arrows, shown_cell, shown, _TABLE + 6, target)
    sheet.charts.append((TOP + 2, LEFT, chart))

    listed = drawn + [arrow for arrow in arrows if arrow not in drawn]
    fields = [
        Field("Rank", [*range(1, len(drawn) + 1), *[None] * (len(listed) - len(drawn))], "0"),
        Field("From", [[*names, target][arrow.start] for arrow in listed], max_width=34),
        Field("To", [[*names, target][arrow.end] for arrow in listed], max_width=34),
        Field(
            "Strength", [a.strength for a in listed], trained.strength_format, bar=theme.NAVY, bar_high=None, width=20
        ),
    ]
    body = layout.table(sheet, TOP + 2, fields, _TABLE).body
    if listed:
        rank = cell_name(body.top, _TABLE, absolute=True).rpartition("$")[0] + str(body.top + 1)
        faded = {"type": "formula", "criteria": f'=OR({rank}="",{rank}>{shown_cell})'}
        text = Area(body.top, body.left, body.bottom, body.right - 1)
        sheet.rules.append((text, faded | {"format": theme.PLAIN.but(color=theme.GREY)}))
    sheet.one_page = True
    return sheet


def _drawable(count: int, arrows: Sequence[Arrow]) -> tuple[list[int], list[Arrow]]:
    """The inputs with the strongest links, as many as fit, and the links among them."""
    ranked = dict.fromkeys([*(end for a in arrows for end in (a.start, a.end) if end != CENTRE), *range(count)])
    nodes = list(ranked)[: graph.MAX_NODES]
    inside = {*nodes, CENTRE}
    return nodes, [a for a in arrows if a.strength > 0 and {a.start, a.end} <= inside][: graph.MAX_ARROWS]
