"""The Profit sheet: what each probability cut-off would earn, from amounts that the user types in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xlmine.data.area import Area, cell_name
from xlmine.errors import XlmineError
from xlmine.reports.classify.accuracy import warn
from xlmine.reports.common import curves
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP
from xlmine.sheets.sheet import Chart, Formula, Input, Series, Sheet
from xlmine.stats.ranking import Ranking

ROLE = "Profit"

# `best_cutoff` finds its cells by these labels, also on sheets that earlier releases wrote.
_INPUTS = {
    "population": "Rows to choose from",
    "fixed_cost": "Fixed cost",
    "cost": "Cost per row contacted",
    "revenue": "Revenue per response",
}
_CURVE = ("Cut-off", "Contacted per row", "Responses per row")

_LAST = LEFT + 3
_POINTS = 100
_MOST = 1e15
_MONEY = "#,##0;[Red]-#,##0"
_LABEL = theme.BODY.but(align="left", indent=1)
_EXAMPLE_COST = 10


def build(trained: Trained) -> Sheet:
    assert trained.validation
    ranking, label = trained.validation.measures.ranking, trained.positive_label
    sentence = (
        "Type your own amounts in the yellow cells to see how far down the ranking it pays to go. A response is a "
        f'"{label}" row that you contact. The rates come from {trained.validation.description}.'
    )
    sheet = layout.new_sheet(ROLE, trained.title(ROLE), sentence, _LAST)
    sheet.widths |= {LEFT: 32, LEFT + 1: 16, LEFT + 2: 3, _LAST: 88}
    sheet.one_page = True
    top = warn(sheet, TOP, trained.validation.warnings, _LAST)
    examples, edited = _example_amounts(ranking), trained.edited.get(ROLE, {})
    amounts = [
        edited[key] if _is_amount(edited.get(key)) else each for key, each in zip(_INPUTS, examples, strict=True)
    ]
    row = layout.section(sheet, top, "Your amounts")
    cells = []
    for (key, text), amount in zip(_INPUTS.items(), examples, strict=True):
        sheet.put(row, LEFT, text, _LABEL)
        sheet.put(
            row,
            LEFT + 1,
            amount,
            theme.INPUT.but(format=theme.COUNT if key == "population" else "#,##0.00", align="right", indent=1),
        )
        sheet.inputs.append(Input(key, row, LEFT + 1, low=0, high=_MOST))
        cells.append(cell_name(row, LEFT + 1, absolute=True))
        row += 1
    _results(sheet, row, ranking, cells, amounts, label)
    return sheet


def _example_amounts(ranking: Ranking) -> list[float]:
    """Amounts at which contacting everybody about breaks even, so that the ranking makes the difference."""
    return [ranking.size, 0, _EXAMPLE_COST, float(f"{_EXAMPLE_COST * ranking.size / max(ranking.total_hits, 1):.2g}")]


def _profits(amounts: Sequence[float], contacted: np.ndarray, responses: np.ndarray) -> np.ndarray:
    population, fixed_cost, cost, revenue = amounts
    return np.round(population * (responses * revenue - contacted * cost) - fixed_cost * (contacted > 0), 4)


def _results(sheet: Sheet, row: int, ranking: Ranking, cells: list[str], amounts: list[float], label: str) -> None:
    points = np.union1d(ranking.corners(_POINTS), ranking.hull())
    cutoffs, contacted, responses = (
        ranking.cutoffs()[points],
        *(t[points] / ranking.size for t in (ranking.rows, ranking.hits)),
    )
    areas = [curves.hide(sheet, *column) for column in zip(_CURVE, (cutoffs, contacted, responses), strict=True)]
    population, fixed_cost, cost, revenue = cells
    profits, formulas = _profits(amounts, contacted, responses), []
    for at, profit in enumerate(profits.tolist(), areas[0].top):
        taken, found = cell_name(at, areas[1].left), cell_name(at, areas[2].left)
        text = f"=ROUND({population}*({found}*{revenue}-{taken}*{cost})-{fixed_cost}*({taken}>0),4)"
        formulas.append(Formula(text, profit))
    earned = curves.hide(sheet, "Profit", formulas)
    best, everybody = int(profits.argmax()), cell_name(earned.bottom, earned.left, absolute=True)
    cutoff_at, contacted_at, responses_at, earned_at = (area.a1(absolute=True) for area in (*areas, earned))
    position = curves.hide(sheet, "Best", [Formula(f"=MATCH(MAX({earned_at}),{earned_at},0)", best + 1)]).a1(True)

    nobody, top = "Contact nobody", layout.section(sheet, row, "The best choice")
    chosen = f'=IF({position}=1,"{nobody}",INDEX({cutoff_at},{position}))'
    lines = [
        ("Best cut-off", chosen, cutoffs[best] if best else nobody, theme.PERCENT),
        ("Share of rows contacted", f"=INDEX({contacted_at},{position})", contacted[best], theme.PERCENT),
        ("Profit", f"=MAX({earned_at})", profits[best], _MONEY),
        (
            "Rows contacted",
            f"={population}*INDEX({contacted_at},{position})",
            amounts[0] * contacted[best],
            theme.COUNT,
        ),
        ("Responses", f"={population}*INDEX({responses_at},{position})", amounts[0] * responses[best], theme.COUNT),
        ("Profit from contacting everybody", f"={everybody}", profits[-1], _MONEY),
    ]
    for at, (name, text, value, number_format) in enumerate(lines, top):
        style = theme.BAND if at - top < 3 else theme.BODY
        sheet.put(at, LEFT, name, style.but(align="left", indent=1))
        sheet.put(at, LEFT + 1, Formula(text, value), style.but(format=number_format, align="right", indent=1))
    note = (
        f'Contact the rows whose probability of "{layout.shorten(label, 30)}" is at least the cut-off; Score can apply '
        "it for you. It is the best on the test rows, so expect a little less from new ones."
    )
    below = top + len(lines) + 1
    sheet.merge(Area(below, LEFT, below + 4, LEFT + 1), note, theme.NOTE.but(size=10, wrap=True, valign="top"))

    ends = [Formula(f"=-{fixed_cost}", -amounts[1]), Formula(f"={everybody}", profits[-1])]
    paint = {"color": theme.NAVY}
    marker = {"line": {"none": True}, "marker": {"type": "circle", "size": 9, "fill": paint, "border": paint}}
    drawn = [
        Series("By the model's ranking", earned, areas[1], {"line": {"color": theme.ORANGE, "width": 2.25}}),
        curves.series(sheet, "At random", [0, 1], ends, curves.CHANCE),
        Series("Best", Area.cell(top + 2, LEFT + 1), Area.cell(top + 1, LEFT + 1), marker),
    ]
    x_axis = curves.SHARE_AXIS | {"name": "Share of rows contacted, best first", "label_position": "low"}
    y_axis = {"name": "Profit", "num_format": "#,##0"}
    width = layout.column_pixels(sheet, _LAST, _LAST) - 4
    sheet.charts.append(
        (row - len(_INPUTS), _LAST, Chart("scatter straight", drawn, "Profit", x_axis, y_axis, True, width, 370))
    )


def best_cutoff(cells: Sequence[Sequence[Any]], sheet: str) -> float:
    """The best cut-off for the amounts now on a Profit sheet. It is worked out afresh, as results may be stale."""
    places = {cell: (r, c) for r, row in enumerate(cells) for c, cell in enumerate(row) if isinstance(cell, str)}
    if not {*_INPUTS.values(), *_CURVE} <= set(places):
        raise XlmineError(f'The sheet "{sheet}" has lost some of its labels or hidden columns. Train the model again.')
    amounts = []
    for label in _INPUTS.values():
        row, column = places[label]
        amount = next(iter(cells[row][column + 1 :]), None) or 0
        if not _is_amount(amount):
            raise XlmineError(f'"{label}" on the sheet "{sheet}" must be a number of 0 or more, not "{amount}".')
        amounts.append(amount)
    columns = [places[header][1] for header in _CURVE]
    rows = ([row[column] for column in columns] for row in cells[places[_CURVE[0]][0] + 1 :])
    curve = np.array([row for row in rows if all(map(_is_amount, row))], float).reshape(-1, 3)
    if not len(curve) or not (best := _profits(amounts, curve[:, 1], curve[:, 2]).argmax()):
        raise XlmineError(
            f'With the amounts on the sheet "{sheet}", no cut-off makes a profit. Check them, or give a cut-off.'
        )
    return min(float(curve[best, 0]), 1.0)


def _is_amount(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool) and 0 <= cell <= _MOST
