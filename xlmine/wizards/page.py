"""What a wizard is made of: pages, and the task that their answers go to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from xlmine.tasks.outcome import Outcome
    from xlmine.wizards.window import Wizard

Proceed = Callable[[], None]


class Page(QWidget):
    step = ""
    """Its name in the list of steps; a page without one is not listed."""
    title = ""
    intro = ""
    action = ""
    """The main button's label, if it is neither Next nor Finish."""

    def __init__(self, wizard: "Wizard") -> None:
        super().__init__(wizard)
        self.hide()
        self.wizard = wizard

    def enter(self) -> None:
        """The user arrives from the page before: catch up with what was answered there."""

    def check(self) -> None:
        """Raise an XlmineError if the answers will not do."""

    def leave(self, proceed: Proceed) -> None:
        """The user asks to go on. A page that must first work or ask calls `proceed` later, or never."""
        self.check()
        proceed()


@dataclass(frozen=True)
class Flow:
    pages: Sequence[Page]
    task: Callable[[Any, Any], "Outcome"] | None = None
    """(workbook, request), run by Finish. None where the pages' own buttons do the work."""
    request: Callable[[], Any] = lambda: None
    writes: bool = True
    """The task changes the workbook."""
