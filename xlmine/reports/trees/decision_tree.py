"""The Decision Tree sheet: the upper levels drawn from left to right, and every node in an outline below."""

import math
from dataclasses import dataclass, replace
from typing import Any

from xlmine.data.area import Area
from xlmine.reports.common.trained import Learned
from xlmine.reports.trees import outline
from xlmine.reports.trees.canvas import Canvas, fitted, lines
from xlmine.reports.trees.placing import box_tops, clear_of_breaks, drawn_nodes
from xlmine.reports.trees.view import TreeView, is_single, view_of
from xlmine.sheets import layout, theme
from xlmine.sheets.render_page import page_height
from xlmine.sheets.sheet import Sheet
from xlmine.sheets.theme import Style

ROLE = "Decision Tree"

_BOX = 25
_ARM = 2
"""A box's width, and that of each half of the gap between two levels, in canvas columns."""
_BAND = _BOX + 2 * _ARM
_COLUMN_POINTS = 5.25
_ROW = 6.75
"""The diagram's rows, in points: a line of text takes two."""
_LEVELS, _ENDS = 5, 40
_SMALL_LEVELS, _SMALL_ENDS = 7, 20
"""A tree this small is drawn whole, although it is deeper."""
_MOST_LINES = 4
_MOST_SHRINKING = 1.35
"""A diagram of up to so many pages is printed smaller, on one."""
_FIRST_SCREEN = 42
"""The root stays within this many rows of the top, so that it is in view when the sheet opens."""

_EDGE = theme.GREY
_QUESTION = Style(bold=True, size=10, align="center", wrap=True, top=_EDGE, left=_EDGE, right=_EDGE)
_ROWS = Style(size=9, color=theme.MUTED, align="left", left=_EDGE, format='[=1]" "0" row";" "#,##0" rows"')
_FIGURE = Style(size=9, align="right", right=_EDGE)
_FOOT = Style(size=9, align="center", wrap=True).boxed(_EDGE)


@dataclass(frozen=True)
class _Boxes:
    """Each is by node, and measured in the diagram's rows."""

    questions: dict[int, str]
    feet: dict[int, tuple[str, Style]]
    """Of the boxes that end a drawn branch."""
    anchors: dict[int, int]
    """How far below its top a box's lines meet it."""
    heights: dict[int, int]
    tops: dict[int, int]

    @property
    def end(self) -> int:
        return max(top + self.heights[node] for node, top in self.tops.items())


def build(trained: Learned[Any, Any, Any]) -> Sheet:
    return draw(view_of(trained))


def draw(view: TreeView) -> Sheet:
    """The sheet of any tree: give it an `AmountView` for a regression tree."""
    tree = view.tree
    small = tree.depth <= _SMALL_LEVELS and tree.n_leaves <= _SMALL_ENDS
    nodes = drawn_nodes(tree, _SMALL_LEVELS if small else _LEVELS, _ENDS)
    width = max((tree.depths[nodes[-1]] + 1) * _BAND - 2 * _ARM, outline.least_width(view))
    canvas = Canvas(ROLE, f"{ROLE}: {view.name}", _sentence(view, len(nodes)), int(width))
    sheet, top = canvas.sheet, _legend(canvas, view, layout.TOP)
    boxes = _boxes(view, nodes, top + 1)
    above = sum(sheet.heights.get(row, layout.LINE) for row in range(top))
    diagram_height, points_wide = above + _ROW * (boxes.end - top), width * _COLUMN_POINTS
    whole_height = diagram_height + layout.LINE * (4 + outline.open_rows(view))
    sheet.one_page = whole_height < 1.6 * points_wide
    sheet.landscape = (whole_height if sheet.one_page else diagram_height) < 0.65 * points_wide
    if not sheet.one_page:
        if 1 < (pages := (diagram_height + 4 * _ROW) / page_height(sheet, canvas.right)) < _MOST_SHRINKING:
            sheet.print_right = canvas.right + 1
            sheet.widths[sheet.print_right] = max((pages - 1) * (width + 3), 1)
        room = page_height(sheet, max(sheet.widths)) - 2 * _ROW
        first_break, rows_per_page = top + int((room - above) / _ROW), int(room / _ROW)
        tops, sheet.page_breaks = clear_of_breaks(boxes.tops, boxes.heights, first_break, rows_per_page)
        boxes = replace(boxes, tops=tops)
        sheet.page_breaks.append(boxes.end + 1)
    _draw_boxes(canvas, view, boxes)
    sheet.heights.update(dict.fromkeys(range(top, boxes.end + 1), _ROW))
    outline.write(canvas, view, boxes.end + 1)
    return sheet


def _sentence(view: TreeView, drawn: int) -> str:
    if view.tree.n_leaves == 1:
        start = "No split was worth making, so the tree is one box and every row gets the same answer."
    else:
        start = "Start at the left, and follow the conditions that a row meets. Each box is a group of training rows."
    said = [start, view.explanation()]
    if drawn < len(view.tree.splits):
        said.append("The deeper levels are in the outline below.")
    if not is_single(view.predictor):
        said.append("This is the first of several trees that vote, so the model's own answer may differ.")
    return " ".join(said)


def _legend(canvas: Canvas, view: TreeView, row: int) -> int:
    style, left = Style(size=10), layout.LEFT
    for label, color in view.legend():
        text = fitted(label, 40, style)
        width = math.ceil(layout.text_width(text, size=style.size)) + 4
        if left + 2 + width > canvas.right + 1:
            row, left = row + 2, layout.LEFT
        canvas.write(row, left, 2, None, Style(fill=color))
        canvas.write(row, left + 2, width, text, style)
        canvas.sheet.heights.update({row: 13.5, row + 1: 4.5})
        left += 2 + width
    return row + 2 if view.legend() else row


def _boxes(view: TreeView, nodes: list[int], top: int) -> _Boxes:
    tree, drawn = view.tree, set(nodes)
    questions = {node: _question(view, node) for node in nodes}
    anchors = {node: 2 * lines(text, _BOX, _QUESTION) for node, text in questions.items()}
    tips = {node for node in nodes if not tree.widths[node] or tree.first_child[node] not in drawn}
    feet = {node: _foot(view, node) for node in tips}
    heights = {
        node: anchors[node] + 3 + (2 * lines(feet[node][0], _BOX, feet[node][1]) if node in tips else 0)
        for node in nodes
    }
    tops = box_tops(tree, heights, anchors, gap=1, reach=_FIRST_SCREEN)
    if tops[0] > _FIRST_SCREEN:
        tops = box_tops(tree, heights, anchors, gap=1, reach=_FIRST_SCREEN // int(tree.depths[nodes[-1]]))
    return _Boxes(questions, feet, anchors, heights, {node: top + row for node, row in tops.items()})


def _draw_boxes(canvas: Canvas, view: TreeView, boxes: _Boxes) -> None:
    tree, tops, anchors = view.tree, boxes.tops, boxes.anchors
    for node, question in boxes.questions.items():
        left = layout.LEFT + int(tree.depths[node]) * _BAND
        row = tops[node] + anchors[node]
        canvas.write(tops[node], left, _BOX, question, _QUESTION.but(fill=view.shade(node)), anchors[node])
        _figures(canvas, view, node, row, left)
        if node in boxes.feet:
            canvas.write(row + 3, left, _BOX, *boxes.feet[node], height=boxes.heights[node] - anchors[node] - 3)
        else:
            _connect(canvas, row, left + _BOX, [tops[child] + anchors[child] for child in tree.children(node)])


def _question(view: TreeView, node: int) -> str:
    """As much of the condition as a box holds; the outline has the rest."""
    for name_width, most in ((3 * _BOX, 8), (2 * _BOX, 5), (1.5 * _BOX, 3), (1.5 * _BOX, 2), (_BOX, 1)):
        if lines(text := view.question(node, most, name_width), _BOX, _QUESTION) <= _MOST_LINES:
            return text
    while lines(f"{text}…", _BOX, _QUESTION) > _MOST_LINES:
        text = text[: min(len(text) - 2, 2 * _BOX * _MOST_LINES)]
    return f"{text}…"


def _figures(canvas: Canvas, view: TreeView, node: int, row: int, left: int) -> None:
    rows = round(view.tree.sizes[node])
    width = math.ceil(layout.text_width(f"{rows:,} rows", size=_ROWS.size)) + 2
    canvas.write(row, left, width, rows, _ROWS, height=2)
    figure, brief = view.figure(node)
    if fitted(figure, _BOX - width - 1, _FIGURE) != figure:
        figure = brief
    canvas.write(row, left + width, _BOX - width, f"{figure}\N{NO-BREAK SPACE}", _FIGURE, height=2)
    canvas.bar(row + 2, left, _BOX, view.bar(node), theme.PLAIN)


def _foot(view: TreeView, node: int) -> tuple[str, Style]:
    first, leaves = view.numbers[node], view.leaf_counts[node]
    if leaves > 1:
        text = f"{'Rules' if is_single(view.predictor) else 'Leaves'} {first:,} to {first + leaves - 1:,}: see below"
        return text, _FOOT.but(italic=True, color=theme.MUTED)
    style = _FOOT.but(bold=True, fill=theme.PALE)
    return f"{view.leaf_noun} {first:,} → {layout.shorten(view.verdict(node), 40)}", style


def _connect(canvas: Canvas, row: int, left: int, child_rows: list[int]) -> None:
    """Lines run along the tops of these rows: out of the parent, down past its children, and into each."""
    fork = left + _ARM
    canvas.line(Area(row, left, row, fork - 1), top=theme.MUTED)
    canvas.line(Area(min(row, child_rows[0]), fork, max(row, child_rows[-1]) - 1, fork), left=theme.MUTED)
    for child_row in child_rows:
        canvas.line(Area(child_row, fork, child_row, fork + _ARM - 1), top=theme.MUTED)
