"""Which nodes of a tree are drawn, and where their boxes go."""

from collections.abc import Mapping

from xlmine.models.trees.tree import Tree


def drawn_nodes(tree: Tree, depth: int, ends: int) -> list[int]:
    """The upper nodes, in node order: at most `depth` levels with `ends` boxes at their tips, large nodes first."""
    drawn, tips = [0], 1
    for level in tree.levels[:depth]:
        for node in sorted((n for n in drawn if n >= level.start), key=lambda n: -tree.sizes[n]):
            if tree.widths[node] and tips + tree.widths[node] - 1 <= ends:
                drawn += tree.children(node)
                tips += tree.widths[node] - 1
    return sorted(drawn)


def box_tops(
    tree: Tree, heights: Mapping[int, int], anchors: Mapping[int, int], gap: int, reach: int
) -> dict[int, int]:
    """The top row of each box, for a tree drawn from left to right.

    Branches are packed as close as their outlines allow, and a parent's anchor, the row on which its lines meet it,
    is midway between its first and last child's, but at most `reach` rows below the first.
    """
    outlines: dict[int, list[tuple[int, int]]] = {}
    offsets = {0: 0}
    for node in sorted(heights, reverse=True):
        children = [child for child in tree.children(node) if child in heights]
        packed: list[tuple[int, int]] = []
        shifts = []
        for child in children:
            outline = outlines.pop(child)
            shift = max((low - top + gap for (_, low), (top, _) in zip(packed, outline, strict=False)), default=0)
            moved = [(top + shift, low + shift) for top, low in outline]
            both = [(top, low) for (top, _), (_, low) in zip(packed, moved, strict=False)]
            packed = both + packed[len(both) :] + moved[len(both) :]
            shifts.append(shift)
        middle = min(shifts[-1] // 2, reach) if shifts else 0
        offsets.update({child: shift - middle for child, shift in zip(children, shifts, strict=True)})
        own = (-anchors[node], heights[node] - anchors[node])
        outlines[node] = [own, *((top - middle, low - middle) for top, low in packed)]
    rows = {0: -min(top for top, _ in outlines[0])}
    for node in sorted(heights)[1:]:
        rows[node] = rows[tree.parents[node]] + offsets[node]
    return {node: row - anchors[node] for node, row in rows.items()}


def clear_of_breaks(
    tops: Mapping[int, int], heights: Mapping[int, int], first_break: int, rows_per_page: int
) -> tuple[dict[int, int], list[int]]:
    """The boxes' tops, and the rows at which printed pages start.

    Every box that does not end above a break moves down by one distance, so they keep their order and none is cut.
    """
    moved, breaks, row = dict(tops), [], first_break
    while later := [node for node, top in moved.items() if top + heights[node] > row]:
        shift = max(row + 1 - min(moved[node] for node in later), 0)
        moved |= {node: moved[node] + shift for node in later}
        breaks.append(row)
        row += rows_per_page
    return moved, breaks
