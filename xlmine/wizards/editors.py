"""Controls for the options that are not a single value: misclassification costs, and TAN's parents."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QTableWidgetItem, QWidget

from xlmine.errors import XlmineError, listing
from xlmine.options import Option
from xlmine.sheets.theme import INPUT, PALE
from xlmine.wizards.tables import RIGHT, TableRows
from xlmine.wizards.widgets import Choice, Text, column, number_text, one_line, tip

_COST = Option(0.0, "", "", low=0, type=float)
_MOST_LINES = 6
_LABEL_WIDTH = 110


def _heading(table: TableRows, before: str, name: str) -> QTableWidgetItem:
    short = table.fontMetrics().elidedText(one_line(name), Qt.TextElideMode.ElideMiddle, _LABEL_WIDTH)
    heading = QTableWidgetItem(before + short)
    heading.setToolTip(tip(name))
    return heading


class CostEditor(QWidget):
    """A row for each actual class and a column for each predicted one."""

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self.classes = classes
        table = self.table = TableRows("Misclassification costs")
        table.horizontalHeader().setDefaultAlignment(RIGHT)
        table.head(classes, range(len(classes)))
        for index, name in enumerate(classes):
            table.setHorizontalHeaderItem(index, _heading(table, "Predicted\n", name))
        table.setRowCount(len(classes))
        table.setShowGrid(True)
        table.setSelectionBehavior(table.SelectionBehavior.SelectItems)
        table.setEditTriggers(table.editTriggers() | table.EditTrigger.SelectedClicked)
        table.horizontalHeader().setStretchLastSection(False)
        table.verticalHeader().show()
        for line, name in enumerate(classes):
            table.setVerticalHeaderItem(line, _heading(table, "Actually ", name))
        self.set_given(None)
        table.fit()
        table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)
        lines = min(len(classes), _MOST_LINES) * table.verticalHeader().defaultSectionSize()
        scroll_bar = 12 if table.horizontalHeader().length() > 2 * _LABEL_WIDTH else 0
        table.setFixedHeight(table.horizontalHeader().sizeHint().height() + lines + scroll_bar + 2)
        note = "What each mistake costs. The model then predicts the class whose expected cost is least."
        self.setLayout(column(Text(note, "note"), table, spacing=4))

    def given(self) -> dict[str, dict[str, str]] | None:
        """The cells that differ from 1 for a mistake and 0 for a right answer."""
        costs: dict[str, dict[str, str]] = {}
        for line, actual in enumerate(self.classes):
            for index, predicted in enumerate(self.classes):
                cell = self.table.item(line, index)
                if cell and (text := number_text(cell.text())) != str(int(line != index)):
                    costs.setdefault(actual, {})[predicted] = text
        return costs or None

    def set_given(self, costs: Any) -> None:
        for line, actual in enumerate(self.classes):
            for index, predicted in enumerate(self.classes):
                cell = self.table.put(
                    line, index, (costs or {}).get(actual, {}).get(predicted, str(int(line != index)))
                )
                cell.setFlags(cell.flags() | Qt.ItemFlag.ItemIsEditable)
                cell.setBackground(QColor(PALE if line == index else str(INPUT.fill)))

    def check(self) -> None:
        for actual, costs in (self.given() or {}).items():
            for predicted, text in costs.items():
                try:
                    _COST.check(text)
                except XlmineError:
                    raise XlmineError(
                        f'The cost of predicting "{predicted}" for a row that is "{actual}" must be '
                        f'{_COST.allowed()}, not "{text}".'
                    ) from None


class ParentsEditor(QWidget):
    """A drop-down list of possible parents for each input."""

    def __init__(self, inputs: Sequence[str]) -> None:
        super().__init__()
        self.inputs = inputs
        self.by_hand = QCheckBox("Choose the parents myself, instead of learning them")
        self.table = TableRows("Parents", ["Input", "Depends on the target and on"])
        self.table.setSelectionMode(TableRows.SelectionMode.NoSelection)
        self.table.hide()
        self.parents: dict[str, Choice] = {}
        self.by_hand.toggled.connect(self._reveal)
        layout = column(self.by_hand, self.table, spacing=4)
        layout.setStretch(1, 1)
        layout.addStretch(0)
        self.setLayout(layout)

    def _reveal(self, shown: bool) -> None:
        if shown and not self.parents:
            self.table.fill([[name] for name in self.inputs])
            for line, name in enumerate(self.inputs):
                others = {other: other for other in self.inputs if other != name}
                self.parents[name] = Choice({None: "(nothing else)", **others})
                self.table.embed(line, 1, self.parents[name], f"Parent of {name}")
            self.table.fit(200)
        self.table.setVisible(shown)

    def given(self) -> dict[str, str] | None:
        if not self.by_hand.isChecked():
            return None
        return {name: choice.value for name, choice in self.parents.items() if choice.value is not None}

    def set_given(self, parents: Any) -> None:
        self.by_hand.setChecked(parents is not None)
        for name, choice in self.parents.items():
            choice.pick((parents or {}).get(name))

    def check(self) -> None:
        try:
            TopologicalSorter({child: [parent] for child, parent in (self.given() or {}).items()}).prepare()
        except CycleError as loop:
            raise XlmineError(
                f"The parents of {listing(loop.args[1][1:])} go round in a loop. Give one of them no parent."
            ) from None
