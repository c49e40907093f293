"""The last look before training: the data check, the model's name, and the sheets to write."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton

from xlmine.errors import XlmineError
from xlmine.insight.check import Finding
from xlmine.tasks.models import Impact, impact
from xlmine.wizards.page import Page, Proceed
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.questions import ask
from xlmine.wizards.widgets import Entry, Part, Text, button, clear, column, form, panel, row, scrolling, tip
from xlmine.workbook.store.models import Store

_ACROSS = 3
_LOOKED_FOR = {
    "class": "leaks, keys, duplicates or rare classes",
    "number": "leaks, keys, duplicates or extreme values",
    None: "keys, repeated inputs or mostly blank inputs",
}


class FinishPage(Page):
    step = "Finish"
    title = "Check and finish"

    def __init__(
        self,
        columns: ColumnsPage,
        usual_name: Callable[[], str],
        offered: Callable[[], Mapping[str, str]] = dict,
        intro: str = "The model is stored in the workbook under its name, with sheets that explain it.",
    ) -> None:
        """`offered` gives the sheets that can be written, and what each shows."""
        super().__init__(columns.wizard)
        self.columns, self._usual_name, self._offered, self.intro = columns, usual_name, offered, intro
        self.fields = {"name": "Model name", "sheets": ""}
        self.sheets: dict[str, QCheckBox] = {}
        self.leave_out: dict[str, QPushButton] = {}
        self._unticked: set[str] = set()
        self._suggested = ""

        self.name = Entry(width=320)
        self._findings = column(spacing=6)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self._sheets_title = Text("", "section")
        check: list[Part] = [Text("Data check", "section"), self._findings, 10]
        page = column(form(("Model n&ame", self.name)), 10, *check, self._sheets_title, self._grid, None)
        page.setContentsMargins(0, 0, 6, 0)
        self.setLayout(column(scrolling(page)))

    @property
    def model_name(self) -> str:
        return self.name.text().strip()

    def chosen_sheets(self) -> list[str] | None:
        """None when they are all wanted."""
        ticked = [role for role, box in self.sheets.items() if box.isChecked()]
        return None if len(ticked) == len(self.sheets) else ticked

    def enter(self) -> None:
        self._list_sheets()
        self._look()

    def leave(self, proceed: Proceed) -> None:
        if not self.model_name:
            self.name.setFocus()
            raise XlmineError("Give the model a name.")
        book, name = self.wizard.book, self.model_name

        def go_on(touched: Impact | None) -> None:
            if touched:
                ask(self, f'Replace "{touched.name}"?', touched.replacing(), "Replace", proceed)
            else:
                proceed()

        self.wizard.work("Starting", lambda: impact(book, name) if Store(book).has(name) else None, go_on)

    def _list_sheets(self) -> None:
        for role, box in self.sheets.items():
            (self._unticked.discard if box.isChecked() else self._unticked.add)(role)
        clear(self._grid)
        self.sheets = {}
        offered = self._offered()
        for index, (role, shows) in enumerate(offered.items()):
            box = self.sheets[role] = QCheckBox(role)
            box.setChecked(role not in self._unticked)
            box.setToolTip(tip(shows))
            self._grid.addWidget(box, *divmod(index, _ACROSS))
        self._sheets_title.say("Sheets to write, where they apply to the model" if offered else "")

    def _look(self) -> None:
        book, usual, check = self.wizard.book, self._usual_name(), self.columns.checker()

        def look() -> tuple[str, list[Finding]]:
            return Store(book).free_name(usual), check()

        clear(self._findings)
        self.wizard.work("Checking the data", look, lambda found: self._report(*found))

    def _report(self, free: str, findings: Sequence[Finding]) -> None:
        if self.model_name == self._suggested:
            self.name.setText(free)
        self._suggested = free
        self.leave_out = {}
        inputs = self.columns.inputs
        for finding in findings:
            line = row(Text(self.wizard.worded(finding.message), "warning"))
            line.setStretch(0, 1)
            if finding.column in inputs and len(inputs) > 1:
                drop = self.leave_out[finding.column] = button("Leave out", partial(self._drop, finding.column))
                drop.setAccessibleName(f"Leave out {finding.column}")
                line.addWidget(drop, 0, Qt.AlignmentFlag.AlignVCenter)
            self._findings.addWidget(panel(line))
        if not findings:
            self._findings.addWidget(Text(f"No {_LOOKED_FOR[self.columns.predicts]} were found.", "good"))
        self.wizard.order_tabs()

    def _drop(self, name: str) -> None:
        self.columns.leave_out([name])
        self._look()
