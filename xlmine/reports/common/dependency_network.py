"""The Dependency Network sheet: which inputs bear on the target, which way, and which of them move together."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from xlmine.data.area import Area
from xlmine.data.columns import BLANK
from xlmine.data.rows import Examples
from xlmine.errors import listing
from xlmine.insight.contrasts import Contrast, contrast
from xlmine.insight.related_inputs import relations
from xlmine.models.bayes.network import Network
from xlmine.reports.common import graph
from xlmine.reports.common.graph import CENTRE, Arrow
from xlmine.reports.common.key_influencers import Outcomes, class_name, spoken
from xlmine.reports.common.trained import Learned
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Rich, Sheet

ROLE = "Dependency Network"
_MOST_INPUTS = 20
_FEW_INPUTS = 8
"""So few are all drawn, even those that are linked to nothing."""
_PAGE_ROWS = 60
_FAINT = 0.005
_CLEAR = 2
"""In standard errors."""
_RELATED = theme.PALETTE[1]
_TOGETHER = {1: "Rise together", -1: "One rises, the other falls", 0: "Go together"}


class _Push(NamedTuple):
    words: str
    color: str


@dataclass(frozen=True)
class _Link:
    """An arrow, whose ends are positions among the listed inputs, and its line in a table."""

    arrow: Arrow
    figure: float | None
    words: str
    information: float | None = None
    """In a Bayesian network: the mutual information of its ends."""


def build(trained: Learned[Any, Any, Any]) -> Sheet:
    network, target = trained.model.part(Network), trained.examples.target.name
    examples = trained.prepared if network else trained.examples
    strengths = _network_strengths(trained, network) if network else _driver_strengths(trained)
    names = list(strengths)[: graph.MAX_NODES if network else _MOST_INPUTS]
    pushes = {name: _push(Outcomes(trained), contrast(examples, name)) for name in names if strengths[name] >= _FAINT}
    if network:
        direct, between = _network_links(network, examples, names, strengths, pushes)
    else:
        direct, between = [_direct(names.index(name), CENTRE, strengths[name], pushes[name]) for name in pushes], []
    between = (between or _related(examples, names, pushes))[: graph.MAX_ARROWS - len(direct)]

    links = direct + between
    linked = {end for link in links for end in (link.arrow.start, link.arrow.end)}
    drawn = sorted(linked - {CENTRE}) if links and len(names) > _FEW_INPUTS else range(min(len(names), _FEW_INPUTS))
    place = {index: at for at, index in enumerate(drawn)} | {CENTRE: CENTRE}
    arrows = [replace(each.arrow, start=place[each.arrow.start], end=place[each.arrow.end]) for each in links]
    labels = [f"{names[i]}\n{pushes[names[i]].words}" if names[i] in pushes else names[i] for i in drawn]
    sentence = "The thicker an arrow, the more the model relies on that input. The directions describe the data."
    if not links:
        sentence = f'The model relies on no input: none was found to make a clear difference to "{target}".'
    elif network:
        sentence += " An arrow runs from a parent to the input whose probabilities depend on it."
    ends = [*names, target]
    fields = _fields(direct, ends, "Strength", theme.NAVY, "Which way")
    sheet = graph.network_sheet(
        ROLE, trained.title(ROLE), sentence, labels, arrows, fields, target, trained.edited.get(ROLE)
    )
    sheet.put(TOP + 1, LEFT, _legend(Outcomes(trained), between))
    sheet.heights[TOP + 1] = 24

    row, last = TOP + 3 + len(direct), graph.TABLE + len(fields)
    note = f"Strength is {trained.drivers.measure}."
    if network:
        note += " Shared information is the mutual information of the two ends."
    listed = {ends[end] for link in direct for end in (link.arrow.start, link.arrow.end)}
    if direct and (rest := [name for name in strengths if name not in listed]):
        note += f" The model gains little more from {listing(rest, 8)}."
    if between:
        row = layout.section(sheet, row, "Inputs that move together", graph.TABLE)
        fields = _fields(between, ends, "Closeness", _RELATED, "How")
        row = graph.link_table(sheet, row, fields, range(len(direct) + 1, len(links) + 1))
    # Several rows, since a taller one would show as a gap beside the picture.
    sheet.merge(Area(row + 1, graph.TABLE, row + 4, last), note, theme.SMALL_NOTE.but(wrap=True, valign="top"))
    sheet.one_page = row < _PAGE_ROWS
    return sheet


def _driver_strengths(trained: Learned[Any, Any, Any]) -> dict[str, float]:
    """Strongest first. Of near-copies, the first stands for them all."""
    ranked = trained.drivers.ranked
    return {name: driver.share if name == driver.names[0] else 0.0 for driver in ranked for name in driver.names}


def _network_strengths(trained: Learned[Any, Any, Any], network: Network) -> dict[str, float]:
    """For the network's own columns. One that a step has made is not among the drivers, and goes by its information."""
    drivers, names = trained.drivers.shares, trained.prepared.rows.names
    if set(names) <= set(drivers):
        return {name: share for name, share in drivers.items() if name in names}
    information = network.importance() / (network.importance().sum() or 1)
    return {names[index]: float(information[index]) for index in np.argsort(-information, kind="stable")}


def _push(outcomes: Outcomes, found: Contrast) -> _Push:
    """Which way an input moves the target."""
    if np.abs(found.surprise).max() < _CLEAR:
        return _Push("no clear direction", theme.MUTED)
    group, outcome = outcomes.standing_out(found), outcomes.featured
    if outcome is None:
        label = outcomes.classes[outcomes.of_group(found, group)]
        return _Push(f"{label} when {spoken(found.labels[group])}", theme.NAVY)
    when, direction = "higher", found.trend(outcome)
    if not direction:
        if found.column.is_numeric and len(found.labels) == 2 and BLANK not in found.labels:
            group = 1
        when, direction = spoken(found.labels[group]), found.surprise[group, outcome]
    elif found.column.kind == "date":
        when = "later"
    return _Push(f"▲ when {when}", theme.ORANGE) if direction > 0 else _Push(f"▼ when {when}", theme.BLUE)


def _direct(start: int, end: int, strength: float, push: _Push, information: float | None = None) -> _Link:
    return _Link(Arrow(start, end, strength, push.color), strength, push.words, information)


def _network_links(
    network: Network, examples: Examples, names: list[str], strengths: dict[str, float], pushes: dict[str, _Push]
) -> tuple[list[_Link], list[_Link]]:
    """The network's own arrows: those at the target, in the order of `names`, and those between inputs."""
    place = {examples.rows.names.index(name): at for at, name in enumerate(names)} | {CENTRE: CENTRE}
    links = [(place[a], place[b], bits) for a, b, bits in network.links() if a in place and b in place]
    direct, between = [], []
    for start, end, bits in sorted((link for link in links if CENTRE in link[:2]), key=lambda link: max(link[:2])):
        name = names[max(start, end)]
        direct.append(_direct(start, end, strengths[name], pushes.get(name, _Push("", theme.MUTED)), bits))
    among = sorted((link for link in links if CENTRE not in link[:2]), key=lambda link: -link[2])
    for start, end, bits in among:
        between.append(_Link(Arrow(start, end, 0.1 * max(strengths.values()), _RELATED), None, "", bits))
    return direct, between


def _related(examples: Examples, names: list[str], pushes: dict[str, _Push]) -> list[_Link]:
    """The pairs of which the model relies on at least one."""
    rows = examples.rows.select(map(examples.rows.names.index, names))
    return [
        _Link(Arrow(each.first, each.second, 0, _RELATED, directed=False), each.closeness, _TOGETHER[each.direction])
        for each in relations(rows)
        if names[each.first] in pushes or names[each.second] in pushes
    ]


def _fields(links: list[_Link], ends: list[str], figure: str, color: str, words: str) -> list[Field]:
    fields = [
        Field("From", [ends[link.arrow.start] for link in links], max_width=40),
        Field("To", [ends[link.arrow.end] for link in links], max_width=40),
    ]
    if not links or links[0].figure is not None:
        fields.append(Field(figure, [link.figure for link in links], theme.PERCENT, color, None, width=14))
        fields.append(Field(words, [link.words for link in links], width=26, max_width=34))
    if links and links[0].information is not None:
        fields.append(Field("Shared information", [link.information for link in links], theme.PRECISE))
    return fields


def _legend(outcomes: Outcomes, between: list[_Link]) -> Rich:
    target, keys = layout.shorten(outcomes.trained.examples.target.name, 24), []
    if outcomes.featured is not None and outcomes.classes:
        label = layout.shorten(class_name(outcomes.trained.examples.target, outcomes.featured), 26)
        keys = [("▲", theme.ORANGE, f"more {label}"), ("▼", theme.BLUE, f"fewer {label}")]
    elif outcomes.featured is not None:
        keys = [("▲", theme.ORANGE, f"higher {target}"), ("▼", theme.BLUE, f"lower {target}")]
    if between:
        keys.append(("→" if between[0].arrow.directed else "- - -", _RELATED, "inputs that move together"))
    marked = [
        ((mark, theme.PLAIN.but(bold=True, color=color)), (f" {words}     ", theme.NOTE)) for mark, color, words in keys
    ]
    return Rich([part for pair in marked for part in pair])
