"""What a finished task has to say."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from xlmine.errors import XlmineError, without_flags
from xlmine.tasks.outcome import Outcome
from xlmine.wizards.page import Page
from xlmine.wizards.style import fixed_font
from xlmine.wizards.widgets import Text, button, column, row, scrolling
from xlmine.wizards.window import Wizard


def told(outcome: Outcome, book: Any) -> list[Text]:
    """What was written and where, an outcome's sentences, and then its warnings."""
    saved = [] if book.live else [f"Saved as {book.output.name}."]
    sheets = [f"Sheets: {', '.join(outcome.sheets)}."] if outcome.sheets else []
    said = {
        "good": [" ".join([*saved, *sheets])],
        "": _paragraphs(outcome.lines),
        "warning": outcome.warnings,
        "info": [] if book.live else book.notes,
    }
    texts = [Text(without_flags(line), role) for role, lines in said.items() for line in lines if line]
    for text in texts:
        if text.text().startswith(" "):
            text.setFont(fixed_font())
    return texts


def _paragraphs(lines: Sequence[str]) -> Iterator[str]:
    """Indented lines are the rows of a table, set out with spaces, and stay together."""
    for indented, run in groupby(lines, lambda line: line.startswith(" ")):
        rows = list(run)
        yield from ["\n".join(rows)] if indented else rows


class ResultPage(Page):
    title = "Done"

    def __init__(self, wizard: Wizard, outcome: Outcome) -> None:
        super().__init__(wizard)
        said = column(*told(outcome, wizard.book), None, spacing=10)
        said.setContentsMargins(0, 0, 6, 0)
        self.open = button("&Open the workbook", lambda: wizard.attempt(self._open))
        self.setLayout(column(scrolling(said), row(None, self.open)))
        self.open.setVisible(not wizard.book.live)

    def _open(self) -> None:
        path = self.wizard.book.output.resolve()
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            raise XlmineError(f"No program here opens workbooks. The file is {path}.")
