"""Run by the installed Python, on Qt's Windows platform: on_screen.py ACTION ARGUMENTS"""

import sys
import time
from pathlib import Path

import win32api
import win32con
import win32event
import win32gui
import win32process
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QComboBox

from xlmine.wizards.app import application


def wait(until, seconds=900):
    deadline = time.monotonic() + seconds
    while not (result := until()):
        assert time.monotonic() < deadline, "It never came."
        QApplication.processEvents()
        time.sleep(0.05)
    return result


def settle(window):
    for _ in range(4):
        QApplication.processEvents()
        wait(lambda: not window.worker.job)


def click(button):
    assert button.isVisible() and button.isEnabled(), button.text()
    spot, left = QPointF(button.rect().center()), Qt.MouseButton.LeftButton
    for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
        event = QMouseEvent(kind, spot, button.mapToGlobal(spot), left, left, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(button, event)


def classify(file, target, pictures):
    """Through every page of the wizard, accepting what it proposes."""
    from xlmine.wizards.window import Wizard
    from xlmine.workbook.file.workbook import FileWorkbook

    wizard = Wizard("classify", FileWorkbook(file))
    wizard.show()
    for number in range(1, 12):
        settle(wizard)
        for choice in wizard.page.findChildren(QComboBox):
            if choice.accessibleName() == "Target":
                choice.setCurrentIndex(choice.findText(target))
                choice.activated.emit(choice.currentIndex())
                settle(wizard)
        wizard.grab().save(str(Path(pictures, f"classify-{number}.png")))
        if wizard.outcome:
            print("Wrote", *wizard.outcome.sheets)
            return
        click(wizard.next_button)
    sys.exit(f"The wizard did not finish. {wizard.message.text()}")


def doctor(pictures):
    from xlmine.wizards.doctor import Doctor

    window = Doctor()
    window.show()
    settle(window)
    click(window.copy_button)
    settle(window)
    window.grab().save(str(Path(pictures, "doctor.png")))
    print(QApplication.clipboard().text())


def find_window(title):
    def titled(window, found):
        if win32gui.IsWindowVisible(window) and win32gui.GetWindowText(window).strip() == title:
            found.append(window)

    found = []
    win32gui.EnumWindows(titled, found)
    return found[0] if found else None


def see_and_close(title, picture):
    """A window of another program, which must then end."""
    window = wait(lambda: find_window(title))
    time.sleep(3)
    QApplication.primaryScreen().grabWindow(window).save(picture)
    program = win32api.OpenProcess(win32con.SYNCHRONIZE, False, win32process.GetWindowThreadProcessId(window)[1])
    win32gui.PostMessage(window, win32con.WM_CLOSE, 0, 0)
    wait(lambda: win32event.WaitForSingleObject(program, 0) == win32event.WAIT_OBJECT_0, seconds=120)


if __name__ == "__main__":
    assert application().platformName() == "windows"
    {"classify": classify, "doctor": doctor, "see_and_close": see_and_close}[sys.argv[1]](*sys.argv[2:])
