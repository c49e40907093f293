"""Small questions, asked in front of a window. None blocks: the answer goes to a function."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from xlmine.wizards.widgets import Choice, Text, TextBox, button, column, row


class Question(QDialog):
    def __init__(self, parent: QWidget, question: str, detail: QWidget, action: str, *others: QPushButton) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(parent.window().windowTitle())
        self.detail = detail
        self.agree, self.decline = button(action, self.accept, "main"), button("Cancel", self.reject)
        for each in (*others, self.agree, self.decline):
            each.setAutoDefault(True)
        layout = column(Text(question, "section"), detail, 6, row(None, *others, self.agree, self.decline), spacing=12)
        layout.setContentsMargins(22, 18, 22, 16)
        self.setLayout(layout)
        self.setFixedWidth(480)
        self.resize(480, max(self.heightForWidth(480), self.minimumSizeHint().height()))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)


def ask(parent: QWidget, question: str, detail: str, action: str, then: Callable[[], object]) -> None:
    """Do what cannot be undone only once the user agrees. Enter and Escape both decline."""
    box = Question(parent, question, Text(detail), action)
    box.accepted.connect(then)
    box.decline.setFocus()
    box.open()


def ask_which(parent: QWidget, question: str, detail: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """A button for each answer, of which the last stands out. Enter and Escape both decline."""
    *lesser, main = answers
    others = [button(label, answers[label]) for label in lesser]
    box = Question(parent, question, Text(detail), main, *others)
    for other in others:
        other.clicked.connect(box.reject)
    box.accepted.connect(answers[main])
    box.decline.setFocus()
    box.open()


def ask_for(parent: QWidget, question: str, offer: str | Sequence[str], then: Callable[[str], object]) -> None:
    """Have a text edited, or one of several chosen."""
    answer = TextBox(offer) if isinstance(offer, str) else Choice({name: name for name in offer})
    answer.setAccessibleName(question)
    box = Question(parent, question, answer, "OK")
    box.accepted.connect(lambda: then(answer.text() if isinstance(answer, TextBox) else answer.value))
    box.agree.setDefault(True)
    answer.setFocus(Qt.FocusReason.TabFocusReason)
    box.open()
