"""Small controls and layouts. Qt takes some text for markup; what passes through here is always shown as it is."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListView,
    QPushButton,
    QRadioButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QStyleOptionComboBox,
    QTableWidget,
    QTabWidget,
    QWidget,
)

Part = QWidget | QLayout | int | None
"""In a row or column: a control, a layout, a gap in pixels, or None for all the spare room."""


class Text(QLabel):
    """Wrapped plain text, hidden while empty. `role` picks its look from the style sheet."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setProperty("role", role)
        if not text:
            self.hide()

    def say(self, text: str, role: str | None = None) -> None:
        if role is not None:
            self.setProperty("role", role)
            self.setStyleSheet("/* Makes Qt look the role up again. */")
        self.setText(text)
        self.setVisible(bool(text))

    def minimumSizeHint(self) -> QSize:
        """A long unbroken name must not widen the window."""
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), 80), hint.height())


class Choice(QComboBox):
    """A drop-down list of values, each shown by its label."""

    def __init__(self, labels: Mapping[Any, str] | None = None, prompt: str = "", characters: int = 18) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setPlaceholderText(prompt)
        self.setView(QListView(self))
        self.setMaxVisibleItems(16)
        self.setMinimumContentsLength(characters)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(labels or {})

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, labels: Mapping[Any, str] | Iterable[str]) -> None:
        """New values. The chosen one stays chosen, if it is among them."""
        labels = labels if isinstance(labels, Mapping) else {name: name for name in labels}
        kept = self.value
        with QSignalBlocker(self):
            self.clear()
            self._values = list(labels)
            self.addItems([one_line(label) for label in labels.values()])
        self.pick(kept)

    def pick(self, value: Any) -> None:
        """Choose on the user's behalf, which calls nobody back."""
        otherwise = -1 if self.placeholderText() else 0
        with QSignalBlocker(self):
            self.setCurrentIndex(self._values.index(value) if value in self._values else otherwise)

    def on_change(self, react: Callable[[], object]) -> None:
        self.currentIndexChanged.connect(lambda _: react())

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 640))
        super().showPopup()

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        shown: Any = option
        shown.currentText = self.fontMetrics().elidedText(
            shown.currentText, Qt.TextElideMode.ElideRight, self.width() - 36
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling a page must not change the answers that pass under the pointer."""
        event.ignore()


class TextBox(QLineEdit):
    """A short line of text."""

    def __init__(self, text: str = "", prompt: str = "", width: int | None = None) -> None:
        super().__init__(text)
        self.setPlaceholderText(prompt)
        if width:
            self.setFixedWidth(width)


class LongTick(QWidget):
    """A tick box with a label that wraps, and that may hold the user's own text."""

    def __init__(self, text: str, ticked: bool) -> None:
        super().__init__()
        self.box = QCheckBox()
        self.box.setChecked(ticked)
        self.box.setAccessibleName(text)
        words = Text(text)
        words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        words.setContentsMargins(0, 2, 0, 2)
        line = row(self.box, words, spacing=0)
        line.setAlignment(self.box, Qt.AlignmentFlag.AlignTop)
        line.setStretch(1, 1)
        self.setLayout(line)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.box.click()


class Alternatives(QWidget):
    """Radio buttons, each with its explanation beneath and any control of its own beside it."""

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[Any, QRadioButton] = {}
        self._notes: dict[Any, tuple[Text, str]] = {}
        self._group = QButtonGroup(self)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(2, 1)

    def add(self, value: Any, label: str, note: str = "", control: QWidget | None = None) -> None:
        line = 3 * len(self.buttons)
        choice = self.buttons[value] = QRadioButton(label)
        self._group.addButton(choice)
        self._grid.addWidget(choice, line, 0, 1, 1 if control else 3)
        if control:
            self._grid.addWidget(control, line, 1, Qt.AlignmentFlag.AlignLeft)
            control.setAccessibleName(label.replace("&", ""))
            control.setEnabled(False)
            choice.toggled.connect(control.setEnabled)
        explanation = Text(note, "note")
        explanation.setIndent(24)
        self._notes[value] = explanation, note
        self._grid.addWidget(explanation, line + 1, 0, 1, 3)
        self._grid.setRowMinimumHeight(line + 2, 10 if note else 2)
        choice.setChecked(line == 0)

    @property
    def value(self) -> Any:
        return next(value for value, choice in self.buttons.items() if choice.isChecked())

    def pick(self, value: Any) -> None:
        self.buttons[value].setChecked(True)

    def explain(self, value: Any, note: str) -> None:
        self._notes[value][0].say(note)

    def forbid(self, value: Any, reason: str | None) -> None:
        """Grey one out and say why; with no reason, allow it again."""
        self.explain(value, reason or self._notes[value][1])
        self.buttons[value].setEnabled(reason is None)
        if reason is not None and self.value == value:
            self.pick(next(iter(self.buttons)))

    def on_change(self, react: Callable[[], object]) -> None:
        self._group.buttonToggled.connect(lambda _, on: on and react())


def button(label: str, react: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(label)
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: react())
    return made


def counter(value: int, low: int, high: int, suffix: str = "") -> QSpinBox:
    made = QSpinBox()
    made.setRange(low, high)
    made.setValue(value)
    made.setSuffix(suffix)
    made.setMinimumWidth(90)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return made


def caption(label: str, control: QWidget) -> QLabel:
    """A control's name, in our own words; "&" marks the letter that reaches it with Alt."""
    made = QLabel(label)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setBuddy(control)
    control.setAccessibleName(label.replace("&", ""))
    return made


def row(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing)


def _box(direction: QBoxLayout.Direction, parts: Iterable[Part], spacing: int) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def form(*fields: tuple[str, QWidget]) -> QFormLayout:
    """Controls under one another, each after its name."""
    made = QFormLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setHorizontalSpacing(12)
    made.setVerticalSpacing(8)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
    for label, control in fields:
        made.addRow(caption(label, control), control)
    return made


def panel(layout: QLayout, name: str = "") -> QFrame:
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    made = QScrollArea()
    made.setWidgetResizable(True)
    made.setFrameShape(QFrame.Shape.NoFrame)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setWidget(panel(layout))
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def tab_stops(part: QWidget | QLayout) -> Iterator[QWidget]:
    """The controls that Tab reaches, in the order of their layouts."""
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            if (inner := item.widget() or item.layout()) is not None:
                yield from tab_stops(inner)
        return
    if part.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield part
    if isinstance(part, QTabWidget):
        inside: Iterable[QWidget | QLayout | None] = map(part.widget, range(part.count()))
    elif isinstance(part, QTableWidget):
        inside = part.viewport().findChildren(QComboBox)
    else:
        inside = [part.widget() if isinstance(part, QScrollArea) else part.layout()]
    for each in inside:
        if each is not None:
            yield from tab_stops(each)


def number_text(typed: str) -> str:
    """What was typed, with a number in the user's own notation (0,5 or 1,000) put into Python's."""
    text = typed.strip()
    try:
        float(text)
    except ValueError:
        number, understood = QLocale().toDouble(text)
        return f"{number:.15g}" if understood else text
    return text


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def tip(text: str) -> str:
    """Tool tips have no plain mode, so the text is escaped."""
    return f"<p>{escape(text)}</p>" if text else ""
