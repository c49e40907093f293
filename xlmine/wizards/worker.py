"""Work off the interface's thread, one job at a time, with progress and cancelling."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from threading import Thread
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from xlmine import progress
from xlmine.errors import XlmineError


@dataclass(eq=False)
class BackgroundJob:
    doing: str
    work: Callable[[], Any]
    """Runs on the worker's thread, so it touches no widget."""
    then: Callable[[Any], object]
    """Is given the result, on the interface's thread."""
    writes: bool = False
    """It changes a workbook, so if Cancel comes too late the user must still hear of its result."""
    done: float | None = None
    cancelled: bool = False
    abandoned: bool = False
    """Nobody wants to hear how it ends."""
    result: Any = None
    problem: str | None = None
    """A notice, if it has remedies."""
    finished: bool = False

    def watch(self, doing: str, done: float | None) -> None:
        if self.cancelled:
            raise progress.Cancelled
        self.doing, self.done = doing, done


def explain(problem: Exception) -> str:
    """What a page says of a failure. The traceback of a fault of ours goes to the log."""
    if isinstance(problem, XlmineError):
        return problem.notice
    if isinstance(problem, MemoryError):
        return "There is not enough memory for this. Use fewer rows or columns."
    logging.getLogger("xlmine").error("A wizard's work failed", exc_info=problem)
    return f"xlmine met a fault of its own ({type(problem).__name__}: {problem}). Please report it."


class Worker(QObject):
    ended = Signal(object)
    _returned = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: BackgroundJob | None = None
        self._waiting: BackgroundJob | None = None
        self._returned.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    def start(self, job: BackgroundJob) -> None:
        """The latest job wins: one that is still running is abandoned, and this one follows it."""
        if self.job:
            self.abandon()
            self._waiting = job
            return
        self.job = job
        self._thread = Thread(target=self._run, args=(job,), name="xlmine worker")
        self._thread.start()

    def cancel(self) -> None:
        """The work stops at its next progress report."""
        for job in (self.job, self._waiting):
            if job:
                job.cancelled = True

    def abandon(self) -> None:
        self._waiting = None
        if self.job:
            self.job.cancelled = self.job.abandoned = True

    def _run(self, job: BackgroundJob) -> None:
        try:
            with progress.watching(job.watch):
                progress.report(job.doing)
                job.result = job.work()
            job.finished = True
        except progress.Cancelled:
            pass
        except Exception as problem:
            job.problem = explain(problem)
        finally:
            self._returned.emit()

    def _collect(self) -> None:
        self._thread.join()
        job, waiting = self.job, self._waiting
        self.job = self._waiting = None
        if waiting:
            self.start(waiting)
        else:
            self.ended.emit(job)
