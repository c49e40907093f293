"""Lists and tables of plain text."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics
from PySide6.QtWidgets import QHeaderView, QListWidget, QListWidgetItem, QTableWidget, QTableWidgetItem, QWidget

from xlmine.wizards.widgets import one_line, tip

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_HEADER_PADDING = 26
_LONG = 24
"""Text of more characters may be cut short, so it gets a tool tip."""


class TableRows(QTableWidget):
    """A table whose rows are picked whole. Tab leaves it; the arrow keys move within it."""

    def __init__(self, name: str, headers: Sequence[str] = (), numeric: Collection[int] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.verticalHeader().hide()
        self.head(headers, numeric)

    def head(self, headers: Sequence[str], numeric: Collection[int] = ()) -> None:
        """Name the columns; the `numeric` ones stand to the right."""
        self._numeric = numeric
        self.setColumnCount(len(headers))
        for index, header in enumerate(headers):
            self.setHorizontalHeaderItem(index, self._cell(header, index))

    def put(self, line: int, index: int, text: str, color: str | None = None) -> QTableWidgetItem:
        cell = self._cell(text, index)
        if color:
            cell.setForeground(QColor(color))
        self.setItem(line, index, cell)
        return cell

    def embed(self, line: int, index: int, control: QWidget, name: str) -> None:
        control.setAccessibleName(name)
        self.setCellWidget(line, index, control)

    def fill(self, lines: Sequence[Sequence[str]]) -> None:
        self.setRowCount(0)
        self.setRowCount(len(lines))
        for line, texts in enumerate(lines):
            for index, text in enumerate(texts):
                self.put(line, index, text)
        self.fit()

    def fit(self, widest: int = 260) -> None:
        header = self.horizontalHeader()
        header.ensurePolished()
        # Qt measures a header in the plain font, although the style sheet draws it in bold.
        bold = QFont(header.font())
        bold.setBold(True)
        for index in range(self.columnCount()):
            title = self.horizontalHeaderItem(index)
            needed = QFontMetrics(bold).size(0, title.text() if title else "").width() + _HEADER_PADDING
            self.setColumnWidth(index, min(max(self.sizeHintForColumn(index), needed), widest))
            if title and needed > widest:
                # Qt shortens a header without allowing for its padding, and so cuts into a right-aligned one's start.
                title.setTextAlignment(LEFT)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)

    def _cell(self, text: str, index: int) -> QTableWidgetItem:
        cell = QTableWidgetItem(one_line(text))
        cell.setFlags(_READ_ONLY)
        cell.setTextAlignment(RIGHT if index in self._numeric else LEFT)
        if len(text) > _LONG:
            cell.setToolTip(tip(text))
        return cell


class Names(QListWidget):
    """A list to pick one from or, with `ticks`, to tick any of."""

    def __init__(self, name: str, ticks: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._ticks = ticks
        self._items: dict[str, QListWidgetItem] = {}

    def offer(self, labels: Mapping[str, str], ticked: Collection[str] = ()) -> None:
        """New values. Those already here keep their tick, and the picked one stays picked."""
        picked, before = self.value, {value: is_ticked(item) for value, item in self._items.items()}
        self.blockSignals(True)
        self.clear()
        self._items = {value: QListWidgetItem(one_line(label), self) for value, label in labels.items()}
        for value, item in self._items.items():
            item.setToolTip(tip(labels[value]) if len(labels[value]) > _LONG else "")
            if self._ticks:
                tick(item, before.get(value, value in ticked))
        self.pick(picked)
        self.blockSignals(False)

    @property
    def value(self) -> str:
        return list(self._items)[self.currentRow()] if self.currentRow() >= 0 else ""

    def pick(self, value: str | None) -> None:
        self.setCurrentRow(list(self._items).index(value) if value in self._items else 0)

    @property
    def ticked(self) -> list[str]:
        return [value for value, item in self._items.items() if is_ticked(item)]

    def tick_only(self, values: Collection[str]) -> None:
        for value, item in self._items.items():
            tick(item, value in values)

    def tick_all(self) -> None:
        self.tick_only(self._items)


def tick(item: QListWidgetItem | QTableWidgetItem, on: bool, changeable: bool = True) -> None:
    item.setFlags(_READ_ONLY | Qt.ItemFlag.ItemIsUserCheckable if changeable else Qt.ItemFlag.NoItemFlags)
    item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)


def is_ticked(item: QListWidgetItem | QTableWidgetItem) -> bool:
    return item.checkState() == Qt.CheckState.Checked
