"""Fill: source, and then the column to fill and those that may help."""

from typing import Any

from xlmine.errors import XlmineError, counted
from xlmine.tasks.fill import FillRequest, fill
from xlmine.wizards.page import Flow, Page
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.tables import Names
from xlmine.wizards.widgets import Choice, Text, caption, column, row
from xlmine.wizards.window import Wizard


class FillPage(Page):
    step = "Column"
    title = "Choose the column to fill"
    intro = "Its filled rows are the examples; a few dozen will do. The guesses go on a copy of the table."

    def __init__(self, source: SourcePage) -> None:
        super().__init__(source.wizard)
        self.source = source
        self.fields = {"target": "Column to fill", "inputs": "", "ignore": ""}
        self.target = Choice(prompt="Choose a column", characters=30)
        self.list = Names("Columns that may help", ticks=True)
        helpers = Text("The ticked columns may help, and so may the words in a column of text.", "note")
        aim = row(caption("&Column to fill", self.target), self.target, None)
        self.setLayout(column(aim, helpers, self.list, spacing=10))
        self.target.on_change(self._list_others)

    def answers(self) -> dict[str, Any]:
        ignore = [name for name in self._others() if name not in self.list.ticked]
        return self.source.answers() | {"target": self.target.value, "ignore": ignore}

    def enter(self) -> None:
        rows = len(self.source.data.frame)
        blanks = {name: facts.blanks for name, facts in self.source.facts.items() if facts.blanks < rows}
        in_order = sorted(blanks, key=lambda name: -blanks[name])
        self.target.offer({name: f"{name} ({counted(blanks[name], 'blank')})" for name in in_order})
        if self.target.value is None and any(blanks.values()):
            self.target.pick(in_order[0])
        self._list_others()

    def check(self) -> None:
        if self.target.value is None:
            raise XlmineError("No column has a blank, so there is nothing to fill.")

    def _others(self) -> list[str]:
        return [name for name in self.source.facts if name != self.target.value]

    def _list_others(self) -> None:
        self.list.offer({name: name for name in self._others()}, self._others())


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard, "A table in which one column is filled in for only some of the rows.")
    blanks = FillPage(source)
    return Flow([source, blanks], fill, lambda: FillRequest(**blanks.answers()))
