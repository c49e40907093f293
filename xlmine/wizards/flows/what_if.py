"""What-if: the rows, and then the model with the changes to try or the goal to reach."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from xlmine.data.columns import Column
from xlmine.errors import XlmineError
from xlmine.tasks.export import Found
from xlmine.tasks.what_if import WhatIfRequest, what_if
from xlmine.wizards.page import Flow, Host, Page
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.widgets import Alternatives, Choice, Entry, Text, column, form, panel, row
from xlmine.wizards.window import Wizard
from xlmine.workbook.store.models import Entry as ModelEntry
from xlmine.workbook.store.models import Store

_CHANGES = 3
_NO_MODEL = "This workbook has no model made by Classify or Estimate. Train one first, or import one with Models."


class ValueEditor(QWidget):
    """A list for a column of categories, and otherwise a line to type in."""

    def __init__(self, name: str, prompt: str) -> None:
        super().__init__()
        self.typed, self.listed = Entry(prompt=prompt, width=230), Choice(characters=22)
        self.typed.setAccessibleName(name)
        self.listed.setAccessibleName(f"{name}, as a category")
        self.setLayout(row(self.typed, self.listed, None))
        self.edit(None)

    def edit(self, column: Column | None) -> None:
        self.listed.offer(column.levels if column else ())
        self.listed.setVisible(self.listed.count() > 0)
        self.typed.setVisible(self.listed.count() == 0)
        self.setEnabled(column is not None)

    @property
    def text(self) -> str:
        return self.listed.value or self.typed.text()


class ChangeRow(QWidget):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.columns: dict[str, Column] = {}
        self.input, self.change = Choice(characters=22), ValueEditor(f"Change {number}", "+10%, -5 or a new value")
        self.input.setAccessibleName(f"Input {number}")
        self.input.on_change(self._chosen)
        self.setLayout(row(self.input, self.change))

    def offer(self, columns: Sequence[Column]) -> None:
        self.columns = {each.name: each for each in columns}
        self.input.offer({"": "(no input)"} | {name: name for name in self.columns})
        self._chosen()

    def _chosen(self) -> None:
        self.change.edit(self.columns.get(self.input.value))


class QuestionPage(Page):
    step = "What if"
    title = "Say what to try"
    intro = "A new sheet compares each row's score before and after. Your table stays as it is."

    def __init__(self, wizard: Host) -> None:
        super().__init__(wizard)
        self.fields = {"model": "Model", "changes": "", "goal": "Goal"}
        self.model = Choice(characters=30)
        self.way = Alternatives()
        self.way.add("change", "&Change inputs, and see what the model then predicts")
        self.way.add("goal", "Find the smallest change that takes each row to a &goal")
        self.changes = [ChangeRow(number) for number in range(1, _CHANGES + 1)]
        self.goal, self.lever = ValueEditor("Goal", "500, >=500 or +10%"), Choice(characters=22)
        self._changing = panel(column(Text("Changes", "section"), *self.changes))
        self._seeking = panel(form(("G&oal", self.goal), ("By c&hanging", self.lever)))
        self.setLayout(column(form(("&Model", self.model)), self.way, self._changing, self._seeking, None, spacing=14))
        self.model.on_change(self._load)
        self.way.on_change(self._show_way)
        self._show_way()

    def enter(self) -> None:
        def listed(entries: list[ModelEntry]) -> None:
            usable = sorted((e for e in entries if e.target and not e.problem), key=lambda e: str(e.trained))
            if not usable:
                raise XlmineError(_NO_MODEL)
            chosen = self.model.value or self.wizard.model or usable[-1].name
            self.model.offer([entry.name for entry in usable])
            self.model.pick(chosen)
            self._load()

        self.wizard.work("Listing the models", lambda: Store(self.wizard.book).entries(), listed)

    def check(self) -> None:
        if self.model.value is None:
            raise XlmineError(_NO_MODEL)

    def request(self, source: SourcePage) -> WhatIfRequest:
        seeking = self.way.value == "goal"
        if seeking:
            changes = {self.lever.value: ""} if self.lever.value else {}
        else:
            changes = {each.input.value: each.change.text for each in self.changes if each.input.value}
        goal = self.goal.text if seeking else None
        return WhatIfRequest(**source.answers(), model=self.model.value, changes=changes, goal=goal)

    def _load(self) -> None:
        self.wizard.work("Loading the model", partial(Found.of, self.wizard.book, self.model.value), self._offer)

    def _offer(self, found: Found) -> None:
        used = [found.model.inputs[index] for index in found.model.used_inputs]
        for each in self.changes:
            each.offer(used)
        self.goal.edit(found.model.target)
        self.lever.offer({"": "Any one input"} | {each.name: each.name for each in used})

    def _show_way(self) -> None:
        self._changing.setVisible(self.way.value == "change")
        self._seeking.setVisible(self.way.value == "goal")


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard, "The rows to try changes on. They need a model's inputs, but not its target.")
    question = QuestionPage(wizard)
    return Flow([source, question], what_if, partial(question.request, source))
