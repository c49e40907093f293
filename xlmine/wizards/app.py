"""Opening a wizard, or the start window, as a program of its own."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication

from xlmine.errors import XlmineError
from xlmine.wizards import style


def application() -> QApplication:
    running = QApplication.instance()
    if isinstance(running, QApplication):
        return running
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        # Qt would abort the process.
        raise XlmineError("There is no screen to show the wizards on. The commands need none: see xlmine --help.")
    made = QApplication(["xlmine"])
    style.apply(made)
    return made


def run(kind: str, book: Any) -> None:
    """Show one wizard on a workbook until it is closed."""
    from xlmine.wizards.window import Wizard

    application()
    wizard = Wizard(kind, book)
    wizard.show()
    wizard.raise_()
    wizard.activateWindow()
    QApplication.exec()
    if book.live and wizard.outcome:
        with suppress(XlmineError):
            book.show()


def start(file: Path | None = None, output: Path | None = None, in_place: bool = False) -> None:
    """Show the start window, which offers every wizard on a closed file."""
    from xlmine.wizards.start import Start

    application()
    window = Start(file, output, in_place)
    window.show()
    # Python cannot hear Ctrl+C while Qt waits for events.
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    QApplication.exec()
    signal.signal(signal.SIGINT, usual)
