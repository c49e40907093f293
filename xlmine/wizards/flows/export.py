"""Export: a stored model as SQL, PMML or JSON, to copy or save."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit

from xlmine.export.sql.dialects import DIALECTS
from xlmine.tasks.export import Exported, ExportRequest, export
from xlmine.wizards import files
from xlmine.wizards.page import Flow, Page
from xlmine.wizards.style import fixed_font
from xlmine.wizards.widgets import Choice, Text, TextBox, button, caption, column, panel, row
from xlmine.wizards.window import Wizard

_FORMATS = {
    "sql": "SQL: one SELECT that scores a table in your database",
    "pmml": "PMML: for other data-mining programs",
    "json": "JSON: for another workbook, or for Python",
}
_SHOWN = 20_000
"""The most characters that the preview holds."""


class ExportPage(Page):
    def __init__(self, wizard: Wizard) -> None:
        super().__init__(wizard)
        self.title = f"Export {wizard.model}"
        self.exported: Exported | None = None
        self.format = Choice(_FORMATS, characters=40)
        self.dialect = Choice({name: dialect.label for name, dialect in DIALECTS.items()}, characters=10)
        self.table = TextBox("data", "data")
        self.ranks = QCheckBox("Add &Rank and Decile")
        self.spss = QCheckBox("S&PSS Modeler's names")
        self.prepared = QCheckBox("Read the columns as Prepare &wrote them")
        sql = caption("&Database", self.dialect), self.dialect, 8, caption("&Table", self.table), self.table, 8
        self._sql = panel(row(*sql, self.ranks))
        self.text = QPlainTextEdit()
        self.text.setAccessibleName("The exported model")
        self.text.setReadOnly(True)
        self.text.setTabChangesFocus(True)
        self.text.setFont(fixed_font())
        self.warnings = Text("", "warning")
        self.copy = button("&Copy", lambda: self._then(self._copy))
        self.save = button("&Save as…", lambda: self._then(self._save), "main")
        top = row(caption("&Format", self.format), self.format, None, self.spss)
        buttons = row(None, self.copy, self.save)
        self.setLayout(column(top, self._sql, self.prepared, self.text, self.warnings, buttons, spacing=10))
        self.prepared.hide()
        for changed in (self.format.currentIndexChanged, self.dialect.currentIndexChanged, self.table.textEdited):
            changed.connect(lambda _: self.enter())
        for box in (self.ranks, self.spss, self.prepared):
            box.toggled.connect(lambda _: self.enter())

    def enter(self) -> None:
        book, form = self.wizard.book, self.format.value
        self._sql.setVisible(form == "sql")
        self.spss.setVisible(form != "json")
        sql = {
            "dialect": self.dialect.value,
            "table": self.table.text().strip() or None,
            "ranks": self.ranks.isChecked(),
        }
        request = ExportRequest(
            model=self.wizard.model,
            format=form,
            spss_names=self.spss.isChecked(),
            prepared=self.prepared.isChecked() and form != "json",
            **(sql if form == "sql" else {}),
        )
        self.exported = None
        self.text.clear()
        self.warnings.say("")
        self.wizard.work("Exporting", lambda: export(book, request), self._show, lock=False)

    def _show(self, exported: Exported) -> None:
        self.exported = exported
        rest = "\n… (copy or save it to get the whole)" if len(exported.text) > _SHOWN else ""
        self.text.setPlainText(exported.text[:_SHOWN] + rest)
        self.warnings.say("\n".join(map(self.wizard.worded, exported.warnings)))
        self.prepared.setVisible(exported.can_read_prepared)

    def _then(self, act: Callable[[Exported], None]) -> None:
        self.wizard.when_idle(lambda: act(self.exported) if self.exported else None)

    def _copy(self, exported: Exported) -> None:
        QGuiApplication.clipboard().setText(exported.text)
        self.wizard.message.say("Copied.", "good")

    def _save(self, exported: Exported) -> None:
        stem = re.sub(r"[^\w -]", "_", self.wizard.model or "model")
        if path := files.to_save(self, "Export to", Path(f"{stem}.{self.format.value}")):
            notes = exported.save(path)
            self.wizard.message.say(" ".join([f"Saved as {path.name}.", *notes]), "good")


def build(wizard: Wizard) -> Flow:
    return Flow([ExportPage(wizard)], writes=False)
