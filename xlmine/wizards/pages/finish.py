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
from xlmine.wizards.questions import ask, ask_which
from xlmine.wizards.widgets import Entry, Part, Text, button, clear, column, form, panel, row, scrolling, tip
from xlmine.workbook.store.models import Store

_ACROSS = 3


class FinishPage(Page):
    step = "Finish"
    title = "Check and finish"

    def __init__(
        self,
        columns: ColumnsPage,
        usual_name: Callable[[], str],
        checker: Callable[[], Callable[[], Sequence[Finding]]],
        offered: Callable[[], Mapping[str, str]] = dict,
        intro: str = "The model is stored in the workbook under its name, with sheets that explain it.",
    ) -> None:
        """`checker` gives the data check, for the worker to run. `offered` gives each possible sheet and its use."""
        super().__init__(columns.wizard)
        self.columns, self._usual_name, self._offered, self.intro = columns, usual_name, offered, intro
        self.fields = {"name": "Model name", "sheets": ""}
        self.sheets: dict[str, QCheckBox] = {}
        self.leave_out: dict[str, QPushButton] = {}
        self._unticked: set[str] = set()
        self._suggested = ""
        self._checker = checker
        self._possible_leaks: list[Finding] = []
        self._trusted: set[str | None] = set()
        """The possible leaks that the user has said are known beforehand."""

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
        if doubtful := [leak for leak in self._possible_leaks if leak.column not in self._trusted]:
            self._ask_about(doubtful[0], partial(self.wizard.when_idle, partial(self.leave, proceed)))
            return
        book, name = self.wizard.book, self.model_name

        def go_on(touched: Impact | None) -> None:
            if touched:
                ask(self, f'Replace "{touched.name}"?', touched.replacing(), "Replace", proceed)
            else:
                proceed()

        self.wizard.work("Starting", lambda: impact(book, name) if Store(book).has(name) else None, go_on)

    def _ask_about(self, leak: Finding, go_on: Proceed) -> None:
        def keep() -> None:
            self._trusted.add(leak.column)
            go_on()

        def drop() -> None:
            self._drop(str(leak.column))
            go_on()

        question = f'Is "{leak.column}" known before "{self.columns.target.value}" is?'
        answers = {"Yes, keep it": keep}
        if leak.column in self.leave_out:
            answers["No, leave it out"] = drop
        ask_which(self, question, leak.message.sentence, answers)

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
        book, usual, check = self.wizard.book, self._usual_name(), self._checker()

        def look() -> tuple[str, Sequence[Finding]]:
            return Store(book).free_name(usual), check()

        clear(self._findings)
        self.wizard.work("Checking the data", look, lambda found: self._report(*found))

    def _report(self, free: str, findings: Sequence[Finding]) -> None:
        if self.model_name == self._suggested:
            self.name.setText(free)
        self._suggested = free
        self.leave_out = {}
        self._possible_leaks = [finding for finding in findings if finding.kind == "leak" and finding.column]
        inputs = self.columns.inputs
        for finding in findings:
            line = row(Text(self._worded(finding), "warning" if finding.message.severity else "info"))
            line.setStretch(0, 1)
            if finding.column in inputs and len(inputs) > 1:
                drop = self.leave_out[finding.column] = button("Leave out", partial(self._drop, finding.column))
                drop.setAccessibleName(f"Leave out {finding.column}")
                line.addWidget(drop, 0, Qt.AlignmentFlag.AlignVCenter)
            self._findings.addWidget(panel(line))
        if not findings:
            self._findings.addWidget(Text(f"The check found no {self._looked_for()}.", "info"))
        self.wizard.order_tabs()

    def _looked_for(self) -> str:
        if not self.columns.predicts:
            return "keys, repeated inputs or mostly blank inputs"
        return f"leaks, keys, duplicates or {'extreme values' if self.columns.is_amount else 'rare classes'}"

    def _worded(self, finding: Finding) -> str:
        """Beside a button that leaves the column out, that advice is not needed."""
        return (
            finding.message.sentence if finding.column in self.columns.inputs else self.wizard.worded(finding.message)
        )

    def _drop(self, name: str) -> None:
        self.columns.leave_out([name])
        self._look()
