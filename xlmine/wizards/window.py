"""A wizard's window. It shows at once, and loads its pages, and with them pandas, on the worker."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from xlmine.wizards.frame import Frame
from xlmine.wizards.kinds import KINDS, OF_A_MODEL
from xlmine.wizards.page import Flow, Page, Proceed
from xlmine.wizards.widgets import Text, button, clear, column, tab_stops

if TYPE_CHECKING:
    from xlmine.tasks.outcome import Outcome
    from xlmine.workbook.interface import Source


class Wizard(Frame):
    selection: "Source"
    """Where the user was in the workbook when the wizard opened."""

    def __init__(self, kind: str, book: Any, parent: QWidget | None = None, model: str | None = None) -> None:
        """`book` is a file or live workbook; `model` names the stored model that the wizard is about."""
        self.kind, self.book, self.model = kind, book, model
        self.name, self.purpose = (KINDS | OF_A_MODEL)[kind]
        super().__init__(self.name, parent)
        self.setWindowTitle(f"{self.name} - xlmine")
        self.back_button = button("&Back", lambda: self.go_back(self.index - 1))
        self.next_button = button("&Next", self.confirm, "main")
        self.buttons.insertWidget(0, self.back_button)
        self.buttons.insertWidget(1, self.next_button)
        self.outcome: Outcome | None = None
        self._step_buttons: dict[int, QPushButton] = {}
        self.page: Page = _Opening(self)
        self._follow(Flow([self.page]))

    def _follow(self, flow: Flow) -> None:
        self.flow = flow
        self.pages = list(flow.pages)
        clear(self.steps)
        self._step_buttons = {}
        for index, page in enumerate(self.pages):
            if page.step:
                step = button(f"{len(self._step_buttons) + 1}    {page.step}", partial(self.go_back, index))
                step.setCheckable(True)
                step.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                self.steps.addWidget(step)
                self._step_buttons[index] = step
        if not self._step_buttons:
            purpose = Text(self.purpose)
            purpose.setContentsMargins(22, 0, 14, 0)
            self.steps.addWidget(purpose)
        self._arrive(0)

    def begin(self, build: Callable[["Wizard"], Flow], conversion: str | None) -> None:
        flow = build(self)
        before: Sequence[Page] = [_Conversion(self, conversion)] if conversion and flow.writes else []
        self._follow(replace(flow, pages=[*before, *flow.pages]))

    def open_over(self) -> None:
        """Show it in front of its parent window, which waits until it is closed."""
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.finished.connect(self.deleteLater)
        self.show()

    def confirm(self) -> None:
        if self.next_button.isVisible() and not self.locked:
            self.message.say("")
            self.when_idle(lambda: self.page.leave(lambda: self.attempt(self._advance)))

    def go_back(self, index: int) -> None:
        if index < self.index:
            self.drop_preview()
            del self.pages[len(self.flow.pages) :]
            self._show(index)
        self.refresh()

    def refresh(self) -> None:
        super().refresh()
        last = len(self.flow.pages) - 1
        idle_end = self.index > last or (self.index == last and not self.flow.task and not self.page.action)
        self.name_subject(self.book.name)
        self.next_button.setText(self.page.action or ("&Finish" if self.index == last else "&Next"))
        self.next_button.setVisible(not idle_end)
        self.next_button.setEnabled(not self.locked)
        self.back_button.setVisible(self.flow.task is not None)
        self.back_button.setEnabled(not self.locked and any(index < self.index for index in self._step_buttons))
        self.cancel_button.setText("Close" if idle_end and not self.locked else "Cancel")
        for index, step in self._step_buttons.items():
            step.setChecked(index == self.index)
            step.setEnabled(index <= self.index and not self.locked)

    def _advance(self) -> None:
        if self.index < len(self.flow.pages) - 1:
            self._arrive(self.index + 1)
        elif task := self.flow.task:
            request = self.flow.request()
            self.work("Starting", lambda: task(self.book, request), self._finished, writes=True)

    def _finished(self, outcome: "Outcome") -> None:
        from xlmine.wizards.pages.result import ResultPage

        self.outcome = outcome
        self.pages.append(ResultPage(self, outcome))
        self._arrive(self.index + 1)
        self.cancel_button.setFocus()

    def _arrive(self, index: int) -> None:
        self._show(index)
        self.attempt(self.page.enter)

    def _show(self, index: int) -> None:
        self.page.hide()
        self.index, self.page = index, self.pages[index]
        self.body.layout().addWidget(self.page)  # type: ignore[union-attr]
        self.page.show()
        self.heading.say(self.page.title)
        self.intro.say(self.page.intro)
        self.message.say("")
        self.refresh()
        self.order_tabs()

    def order_tabs(self, focus: bool = True) -> None:
        """Tab goes through the page as it is laid out, then to the buttons; the first control has the focus."""
        controls = list(tab_stops(self.page))
        chain = [*controls, self.back_button, self.next_button, self.cancel_button]
        for before, after in pairwise(chain):
            self.setTabOrder(before, after)
        usable = (c for c in controls if c.isVisibleTo(self) and c.isEnabled() and not isinstance(c, QPushButton))
        if focus:
            next(usable, self.next_button).setFocus()


class _Opening(Page):
    """Stands in until the workbook has answered and the real pages are loaded. After a failure, Next tries again."""

    title = "Opening the workbook"
    action = "&Next"

    def enter(self) -> None:
        # Imports would compete with the window's first painting.
        QTimer.singleShot(0, self, self.open)

    def leave(self, proceed: Proceed) -> None:
        self.open()

    def open(self) -> None:
        wizard, book = self.wizard, self.wizard.book

        def load() -> tuple[Callable[[Wizard], Flow], str | None]:
            wizard.selection = book.selection()
            conversion = book.conversion_needed() if book.live else None
            return import_module(f"xlmine.wizards.flows.{wizard.kind}").build, conversion

        wizard.work(f"Opening {book.name}", load, lambda loaded: wizard.begin(*loaded), lock=False)


class _Conversion(Page):
    title = "Save as an Excel workbook first"
    action = "&Save and go on"

    def __init__(self, wizard: Wizard, reason: str) -> None:
        super().__init__(wizard)
        offer = "xlmine can save it now as an Excel workbook in the same folder. The original file stays as it is."
        self.setLayout(column(Text(reason, "warning"), Text(offer), None, spacing=14))

    def leave(self, proceed: Proceed) -> None:
        self.wizard.work("Saving the workbook", self.wizard.book.save_as_xlsx, lambda _: proceed(), writes=True)
