"""What every window has: the side panel, a heading, a place for messages, and a foot with progress and buttons."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QProgressBar, QPushButton, QSizePolicy, QWidget

from xlmine.notices import Notice, Remedy
from xlmine.wizards.widgets import Text, button, column, panel, row, tip
from xlmine.wizards.worker import BackgroundJob, Worker, explain

SIZE = 980, 640
_LEAST_SIZE = 860, 460
"""Fits a 1366 by 768 screen at 150%."""
_SIDE_WIDTH = 188
_TICK_MS = 120
"""How often progress is redrawn. Shorter work shows none."""
_BAR_STEPS = 1000


class Frame(QDialog):
    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Window)
        self.worker = Worker(self)
        self.worker.ended.connect(self._ended)
        self.locked = False
        """Work is under way during which the answers must not change."""
        self._closing = False
        self._focused: QWidget | None = None
        self._after: Callable[[], None] | None = None
        self._clock = QTimer(self, interval=_TICK_MS)
        self._clock.timeout.connect(self._show_progress)

        self._name, self.subject = Text(name, "title"), Text("", "")
        self.steps = column(spacing=0)
        names = column(self._name, self.subject, spacing=2)
        names.setContentsMargins(22, 20, 14, 0)
        side = panel(column(names, 14, self.steps, None), "side")
        side.setFixedWidth(_SIDE_WIDTH)

        self.heading, self.intro, self.message = Text("", "title"), Text("", "note"), Text("", "error")
        self.message.setAccessibleName("Message")
        self.body = panel(column())
        content = column(column(self.heading, self.intro, spacing=2), self.body, self.message, spacing=14)
        content.setStretchFactor(self.body, 1)
        content.setContentsMargins(28, 20, 28, 16)

        self.doing, self.bar = QLabel(), QProgressBar()
        self.doing.setTextFormat(Qt.TextFormat.PlainText)
        self.doing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar.setTextVisible(False)
        self.bar.setAccessibleName("Progress")
        self.bar.hide()
        self.cancel_button = button("Cancel", self.cancel)
        self.buttons = row(self.cancel_button)
        foot = row(column(self.doing, self.bar, spacing=3), 16, self.buttons)
        foot.setStretch(0, 1)
        foot.setContentsMargins(28, 12, 28, 12)
        self.setLayout(row(side, column(content, panel(foot, "foot"), spacing=0), spacing=0))
        self.setMinimumSize(*_LEAST_SIZE)
        room = self.screen().availableGeometry()
        self.resize(min(SIZE[0], room.width() - 40), min(SIZE[1], room.height() - 60))

    def entitle(self, name: str) -> None:
        self._name.say(name)

    def name_subject(self, text: str) -> None:
        self.subject.say(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _SIDE_WIDTH - 38))
        self.subject.setToolTip(tip(text))

    def work(
        self,
        doing: str,
        work: Callable[[], Any],
        then: Callable[[Any], object],
        lock: bool = True,
        writes: bool = False,
    ) -> None:
        """Run `work` on the worker and hand its result to `then`. A preview does not `lock` the page meanwhile."""
        self.message.say("")
        if lock and not self.locked:
            self._focused = self.focusWidget()
        self.locked = lock
        self.worker.start(BackgroundJob(doing, work, then, writes))
        self._clock.start()
        self.refresh()

    def when_idle(self, act: Callable[[], None]) -> None:
        """Act now or, if a preview is on its way, once that has succeeded."""
        if self.worker.job:
            self._after = act
        else:
            self.attempt(act)

    def drop_preview(self) -> None:
        self._after = None
        self.worker.abandon()

    def attempt(self, act: Callable[[], object]) -> bool:
        """Act, and show any failure on the page. True if there was none."""
        try:
            act()
        except Exception as problem:
            self.complain(explain(problem))
            return False
        return True

    def complain(self, message: str) -> None:
        self.message.say(self.worded(message), "error")

    def worded(self, message: str) -> str:
        """A notice with each remedy's place in this window. Other text stays as it is."""
        return message.worded(self.place_of) if isinstance(message, Notice) else message

    def place_of(self, remedy: Remedy) -> str:
        """Where the user can do what a remedy says, or ""."""
        return ""

    def refresh(self) -> None:
        """Bring the controls in line with the state."""
        self.body.setEnabled(not self.locked)

    def cancel(self) -> None:
        """Stop the work if there is any that holds up the page, and else close."""
        if self.locked:
            self.worker.cancel()
            self._show_progress()
        else:
            self.reject()

    def confirm(self) -> None:
        """What Enter does."""

    def reject(self) -> None:
        """The window stays until its work has stopped, so that nothing is left half written."""
        if self.worker.job:
            self._closing = True
            self.worker.cancel()
            self._show_progress()
        else:
            super().reject()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focused = QApplication.focusWidget()
        if event.key() == Qt.Key.Key_Escape:
            self.cancel()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat() and not self.locked:
            (focused.click if isinstance(focused, QPushButton) else self.confirm)()

    def _show_progress(self) -> None:
        if job := self.worker.job:
            self.doing.setText("Stopping…" if job.cancelled and not job.abandoned else job.doing)
            self.bar.setRange(0, 0 if job.done is None else _BAR_STEPS)
            self.bar.setValue(int((job.done or 0) * _BAR_STEPS))
            self.bar.show()

    def _ended(self, job: BackgroundJob) -> None:
        was_locked, closing, after = self.locked, self._closing, self._after
        self.locked, self._closing, self._after = False, False, None
        self._clock.stop()
        self.bar.hide()
        self.doing.clear()
        self.refresh()
        if was_locked and self._focused:
            self._focused.setFocus()
        if closing and not (job.writes and job.finished):
            self.reject()
        elif job.abandoned:
            if after:
                self.attempt(after)
        elif job.finished and (job.writes or not job.cancelled):
            if self.attempt(lambda: job.then(job.result)) and after:
                self.when_idle(after)
        elif job.problem:
            self.complain(job.problem)
        else:
            self.message.say("Cancelled. The workbook is as it was.", "info")
