"""The start window: a closed file, where results go, and every wizard."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QSizePolicy

from xlmine.tasks.samples import SAMPLES, copy_sample
from xlmine.tasks.table import TASKS
from xlmine.wizards import files
from xlmine.wizards.frame import Frame
from xlmine.wizards.widgets import Alternatives, Text, button, column, panel, row, scrolling, tip
from xlmine.wizards.window import Wizard

if TYPE_CHECKING:
    from xlmine.workbook.file.workbook import FileWorkbook

_NAME_WIDTH = 88


class Start(Frame):
    def __init__(self, file: Path | None = None, output: Path | None = None, in_place: bool = False) -> None:
        super().__init__("xlmine")
        self.setWindowTitle("xlmine")
        self.name_subject("Data mining for Excel")
        self.heading.say("What would you like to do?")
        self.cancel_button.setText("Close")
        self.file: Path | None = None
        self.output: Path | None = None
        self.wizard: Wizard | None = None
        self._copy: Path | None = None

        self.file_name = Text("No file is chosen yet.", "section")
        self.browse = button("&Open a file…", self._browse)
        self.samples = button("Try a &sample", lambda: None)
        menu = QMenu(self.samples)
        for name, description in SAMPLES.items():
            menu.addAction(f"{name.capitalize()}: {description}", partial(self._sample, name))
        self.samples.setMenu(menu)
        self.change = button("C&hange…", self._choose_output)
        self.place = Alternatives()
        self.place.add("copy", "Write results to a &copy", control=self.change)
        self.place.add("itself", "Write them into the file &itself")
        self.place.hide()
        chosen = row(self.file_name, self.browse, self.samples)
        chosen.setStretch(0, 1)

        self.tiles = {kind: self._tile(kind) for kind, task in TASKS.items() if task.group}
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        for group, kinds in groupby(self.tiles, lambda kind: TASKS[kind].group or ""):
            heading = Text(group, "note")
            heading.setWordWrap(False)
            grid.addWidget(heading, line := grid.rowCount(), 0)
            for place, kind in enumerate(kinds, line):
                grid.addWidget(self.tiles[kind], place, 1)
            grid.setRowMinimumHeight(grid.rowCount(), 2)
        self.body.layout().addWidget(scrolling(column(chosen, self.place, grid, None)))  # type: ignore[union-attr]
        self.refresh()
        self.browse.setFocus()
        if file:
            QTimer.singleShot(0, self, partial(self.use, file, output, in_place))

    def use(self, file: Path, output: Path | None = None, in_place: bool = False) -> None:
        """Work on this file from now on, if it can be read."""

        def usable(book: "FileWorkbook") -> None:
            from xlmine.workbook.file.output import WRITABLE

            self.file, self.output = file, output
            self.file_name.say(file.name)
            self.file_name.setToolTip(tip(str(file.resolve())))
            writable = file.suffix.lower() in WRITABLE
            self.place.forbid("itself", None if writable else "This kind of file cannot hold xlmine's sheets.")
            self.place.pick("itself" if book.output == book.path else "copy")
            self._copy = book.output if book.output != book.path else None
            self.place.explain("copy", self._copy.name if self._copy else "")
            self.place.show()
            self.refresh()

        self.work(f"Opening {file.name}", partial(_open, file, output, in_place), usable, lock=False)

    def refresh(self) -> None:
        super().refresh()
        self.intro.say("" if self.file else "Choose a file, or a sample to try, and then a wizard.")
        for tile in self.tiles.values():
            tile.setEnabled(self.file is not None)

    def _tile(self, kind: str) -> QPushButton:
        title, purpose = TASKS[kind].title, TASKS[kind].purpose
        tile = button("", lambda: self.when_idle(partial(self._launch, kind)), "tile")
        tile.setAccessibleName(title)
        tile.setAccessibleDescription(purpose)
        name, said = Text(title, "section"), Text(purpose)
        name.setFixedWidth(_NAME_WIDTH)
        said.setWordWrap(False)
        words = panel(row(name, said))
        words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        inside = column(words)
        inside.setContentsMargins(10, 0, 6, 0)
        tile.setLayout(inside)
        tile.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tile.setFixedHeight(self.fontMetrics().lineSpacing() + 8)
        return tile

    def _browse(self) -> None:
        if file := files.to_open(self, "Open a file", files.TABLES):
            self.use(file)

    def _sample(self, name: str) -> None:
        self.work("Copying the sample", partial(copy_sample, name), lambda copy: self.use(copy, in_place=True))

    def _choose_output(self) -> None:
        assert self.file
        suggested = self._copy or self.file.with_stem(f"{self.file.stem}-xlmine")
        if output := files.to_save(self, "Write results to", suggested):
            self.use(self.file, output)

    def _launch(self, kind: str) -> None:
        assert self.file
        itself = self.place.value == "itself"

        def show(book: "FileWorkbook") -> None:
            wizard = self.wizard = Wizard(kind, book, self)
            wizard.finished.connect(lambda _: self._returned(book))
            wizard.open_over()

        self.work(f"Opening {self.file.name}", partial(_open, self.file, None if itself else self.output, itself), show)

    def _returned(self, book: "FileWorkbook") -> None:
        """Results gather in one workbook: the next wizard goes on with what the last one wrote."""
        self.wizard = None
        if book.written:
            self.use(book.output, in_place=True)


def _open(file: Path, output: Path | None, in_place: bool) -> "FileWorkbook":
    from xlmine.workbook.file.workbook import FileWorkbook

    book = FileWorkbook(file, output, in_place)
    book.sheet_names()
    return book
