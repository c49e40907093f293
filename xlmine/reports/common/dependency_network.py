"""The Dependency Network sheet: which inputs bear on the target, and on each other."""

from collections.abc import Sequence
from typing import Any

from xlmine.reports.common import graph
from xlmine.reports.common.graph import CENTRE, Arrow
from xlmine.reports.common.trained import Learned
from xlmine.sheets import theme
from xlmine.sheets.layout import Field
from xlmine.sheets.sheet import Sheet

ROLE = "Dependency Network"


def build(trained: Learned[Any, Any, Any]) -> Sheet:
    influence, target = trained.influence, trained.model.target.name
    names = influence.names
    arrows = sorted((Arrow(*link) for link in influence.links), key=lambda arrow: -arrow.strength)
    nodes, drawn = _drawable(len(names), arrows)
    sentence = f"The thicker an arrow, the stronger the link. Strength is {influence.measure}."
    if len(nodes) < len(names):
        sentence += f" The picture has the {len(nodes)} strongest of {len(names)} inputs."
    position = {node: index for index, node in enumerate(nodes)} | {CENTRE: CENTRE}
    placed_arrows = [Arrow(position[arrow.start], position[arrow.end], arrow.strength) for arrow in drawn]
    listed = drawn + [arrow for arrow in arrows if arrow not in drawn]
    fields = [
        Field("From", [[*names, target][arrow.start] for arrow in listed], max_width=34),
        Field("To", [[*names, target][arrow.end] for arrow in listed], max_width=34),
        Field(
            "Strength", [a.strength for a in listed], trained.strength_format, bar=theme.NAVY, bar_high=None, width=20
        ),
    ]
    shown = [names[node] for node in nodes]
    return graph.network_sheet(
        ROLE, trained.title(ROLE), sentence, shown, placed_arrows, fields, target, trained.edited.get(ROLE)
    )


def _drawable(count: int, arrows: Sequence[Arrow]) -> tuple[list[int], list[Arrow]]:
    """The inputs with the strongest links, as many as fit, and the links among them."""
    ranked = dict.fromkeys([*(end for a in arrows for end in (a.start, a.end) if end != CENTRE), *range(count)])
    nodes = list(ranked)[: graph.MAX_NODES]
    inside = {*nodes, CENTRE}
    return nodes, [a for a in arrows if a.strength > 0 and {a.start, a.end} <= inside][: graph.MAX_ARROWS]
