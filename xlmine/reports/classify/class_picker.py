"""A table of attribute states that re-sorts itself for the class picked in a drop-down cell.

Hidden columns hold every class's figures and order, and the visible cells look them up.
"""

from collections.abc import Sequence

import numpy as np

from xlmine.data.area import Area, cell_name
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Formula, Input, Sheet

HEADER_ROW = TOP + 2
MAX_ROWS = 200
_HELPERS = LEFT + 8


class ClassPicker:
    def __init__(self, sheet: Sheet, trained: Trained) -> None:
        self.sheet, self.classes = sheet, trained.model.classes
        kept = trained.edited.get(sheet.role, {}).get("class")
        self.picked = self.classes.index(kept) if kept in self.classes else trained.model.positive
        self.attributes = [profile.column.name for profile in trained.profiles for _ in profile.labels]
        self.states = [state for profile in trained.profiles for state in profile.labels]
        self.counts = np.vstack([profile.by_class for profile in trained.profiles])
        """States x classes."""
        self.colors = trained.colors
        self.sizes = trained.examples.class_counts()
        self._next_column = _HELPERS
        self._order = np.empty((0, 0), int)
        self._state_cells: list[str] = []

        choices = self._hide([self.classes])
        sheet.put(
            TOP, LEFT, f"{trained.model.target.name} =", theme.PLAIN.but(bold=True, align="right", indent=1, wrap=True)
        )
        sheet.put(
            TOP, LEFT + 1, self.classes[self.picked], theme.INPUT.but(format="@", align="left", indent=1, wrap=True)
        )
        sheet.put(TOP, LEFT + 2, "← pick a class", theme.NOTE.but(indent=1))
        sheet.inputs.append(Input("class", TOP, LEFT + 1, choices))
        sheet.heights[TOP + 1] = 8
        # Not MATCH, which would read * and ? in a label as wildcards.
        listed = choices.a1(absolute=True)
        find = f'=MAX(1,SUMPRODUCT(({listed}={cell_name(TOP, LEFT + 1, True)}&"")*(ROW({listed})-{choices.top})))'
        self._class_cell = self._hide([[Formula(find, self.picked + 1)]]).a1(absolute=True)

    def sort_by(self, merit: np.ndarray) -> None:
        """Show the states in descending order of `merit`, states x classes. -inf leaves a state out for that class."""
        listed = min(int(np.isfinite(merit).sum(axis=0).min()), MAX_ROWS)
        self._order = np.argsort(-merit.round(12), axis=0, kind="stable")[:listed]
        orders = self._hide((self._order + 1).T.tolist()).a1(absolute=True)
        current = self._hide(
            [[Formula(f"=INDEX({orders},{i + 1},{self._class_cell})", s + 1) for i, s in enumerate(self._shown())]]
        )
        self._state_cells = [cell_name(row, current.left, True) for row in range(current.top, current.bottom + 1)]

    def per_state(self, values: Sequence[object]) -> list[Formula]:
        """A column of values that are the same for every class."""
        area = self._hide([values]).a1(absolute=True)
        pairs = zip(self._state_cells, self._shown(), strict=True)
        return [Formula(f"=INDEX({area},{cell})", values[state]) for cell, state in pairs]

    def per_class(self, values: np.ndarray) -> list[Formula]:
        """A column of values given as states x classes."""
        area = self._hide(values.T.tolist()).a1(absolute=True)
        pairs = zip(self._state_cells, self._shown(), strict=True)
        return [Formula(f"=INDEX({area},{c},{self._class_cell})", float(values[s, self.picked])) for c, s in pairs]

    def table(self, fields: Sequence[Field], headers: Sequence[Sequence[str] | None]) -> layout.Placed:
        """Attribute and state, then `fields`. A field with `headers`, one per class, shows the picked one's."""
        labels = [Field("Attribute", self.per_state(self.attributes)), Field("State", self.per_state(self.states))]
        sheet = self.sheet
        placed = layout.table(sheet, HEADER_ROW, [*labels, *fields])
        lines = header_lines = 1
        for column, texts in ((LEFT, self.attributes), (LEFT + 1, [*self.states, *self.classes])):
            sheet.widen(column, min(max(map(layout.text_width, texts)) + 5, 48))
            lines = max(lines, *(layout.line_count(text, sheet.widths[column] - 1.3) for text in texts))
        for column, choices in enumerate(headers, LEFT + 2):
            if choices:
                lookup = f"=INDEX({self._hide([choices]).a1(absolute=True)},{self._class_cell})"
                sheet.put(HEADER_ROW, column, Formula(lookup, choices[self.picked]), sheet.cells[HEADER_ROW, column][1])
                header_lines = max(
                    header_lines, *(layout.line_count(c, sheet.widths[column] - 1.3, True) for c in choices)
                )
        sheet.heights[HEADER_ROW] = header_lines * layout.LINE + 5
        for row in range(placed.body.top, placed.body.bottom + 1) if lines > 1 else ():
            # Any label may land on any row.
            sheet.heights[row] = min(lines, 4) * layout.LINE + 2
            for column in (LEFT, LEFT + 1):
                value, style = sheet.cells[row, column]
                sheet.put(row, column, value, style.but(wrap=True))
        sheet.freeze, sheet.landscape = (HEADER_ROW + 1, 0), False
        return placed

    def cut_note(self) -> str:
        return (
            f" The first {MAX_ROWS} of {len(self.states):,} states are listed." if len(self.states) > MAX_ROWS else ""
        )

    def _shown(self) -> list[int]:
        return self._order[:, self.picked].tolist()

    def _hide(self, columns: Sequence[Sequence[object]]) -> Area:
        top = HEADER_ROW + 1
        area = Area(top, self._next_column, top + len(columns[0]) - 1, self._next_column + len(columns) - 1)
        for column, values in enumerate(columns, area.left):
            self.sheet.hidden_columns.add(column)
            for row, value in enumerate(values, top):
                self.sheet.put(row, column, value)
        self._next_column = area.right + 1
        return area
