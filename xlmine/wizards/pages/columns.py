"""The target, the class of interest, and which columns are inputs."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from PySide6.QtWidgets import QHeaderView, QTableWidgetItem

from xlmine.data.columns import KINDS
from xlmine.data.rows import Examples
from xlmine.data.selection import Selection, select, select_inputs
from xlmine.data.table import Table
from xlmine.errors import XlmineError
from xlmine.insight.check import Finding, check_data, check_inputs
from xlmine.sheets.theme import MUTED
from xlmine.training.estimation import require_estimable
from xlmine.training.trainer import class_of_interest
from xlmine.wizards.page import Page, Proceed
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.tables import Rows, is_ticked, tick
from xlmine.wizards.widgets import Choice, Text, button, caption, column, row

_KIND, _NOTE = 1, 4


class ColumnsPage(Page):
    def __init__(self, source: SourcePage, predicts: Literal["class", "number"] | None) -> None:
        super().__init__(source.wizard)
        self.source, self.predicts = source, predicts
        self.step = "Columns"
        self.fields = {"target": "Target", "positive": "Class of interest", "inputs": "", "ignore": "", "kinds": "Kind"}
        self.title = "Choose the target and the inputs" if predicts else "Choose the inputs"
        aimed = "amount" if predicts == "number" else "column"
        self.intro = (
            f"The target is the {aimed} to predict. The model may use any ticked column to predict it."
            if predicts
            else "Rows count as alike when they are alike in the ticked columns."
        )
        self.classes: tuple[str, ...] = ()
        self.kinds: dict[str, Choice] = {}
        self._shown: Table | None = None
        self._unfit: dict[str, str | None] = {}
        self._wishes: dict[str, bool] = {}
        """The ticks that the user has set or cleared."""

        self.target = Choice(prompt="Choose a column", characters=20)
        self.positive = Choice(characters=20)
        self.list = Rows("Inputs", ["Input", "Kind", "Blanks", "Distinct", "Note"], numeric=(2, 3))
        self.count = Text("", "note")
        self.count.setWordWrap(False)
        self.tick_usable = button("&All usable", lambda: self._wish({}))
        self.tick_none = button("N&one", lambda: self._wish(dict.fromkeys(self._unfit, False)))
        aim = row(caption("&Target", self.target), self.target, 8)
        if predicts == "class":
            aim.addLayout(row(caption("&Class of interest", self.positive), self.positive))
        aim.addStretch(1)
        top = [aim] if predicts else []
        self.setLayout(column(*top, self.list, row(self.count, None, self.tick_usable, self.tick_none), spacing=10))
        self.positive.setEnabled(False)
        self.target.on_change(self._aim)
        self.list.itemChanged.connect(self._ticked)

    @property
    def inputs(self) -> list[str]:
        return [name for name in self._unfit if name != self.target.value and self._wanted(name)]

    def answers(self) -> dict[str, Any]:
        """A request's fields. Inputs are listed only where one must be forced in, so the rest keep their reasons."""
        inputs = self.inputs
        forced = any(self._unfit[name] for name in inputs)
        ignore = [name for name, why in self._unfit.items() if not (why or name in inputs or name == self.target.value)]
        fields = {"inputs": inputs if forced else None, "ignore": [] if forced else ignore}
        fields |= {"target": self.target.value} if self.predicts else {}
        fields |= {"positive": self.positive.value} if self.predicts == "class" else {}
        return self.source.answers() | fields

    def selector(self) -> Callable[[], Selection]:
        """Gives the examples as now chosen; it touches no control, so the worker may call it."""
        fields, frame, numeric = self.answers(), self.source.data.frame, self.predicts == "number"

        def chosen() -> Selection:
            selection = select(frame, fields["target"], fields["inputs"], fields["ignore"], numeric_target=numeric)
            if numeric:
                require_estimable(selection.examples)
            return selection

        return chosen

    def checker(self) -> Callable[[], list[Finding]]:
        """Likewise, gives what the data check finds in them."""
        fields, frame = self.answers(), self.source.data.frame
        if not self.predicts:
            return lambda: check_inputs(select_inputs(frame, fields["inputs"], fields["ignore"])[0])
        chosen = self.selector()

        def check() -> list[Finding]:
            selection = chosen()
            return check_data(selection.examples, selection.excluded)

        return check

    def leave_out(self, names: Iterable[str]) -> None:
        self._wish(self._wishes | dict.fromkeys(names, False))

    def answered(self) -> bool:
        return not self.predicts or self.target.value is not None

    def enter(self) -> None:
        if self.source.data is not self._shown:
            self._list_columns()

    def leave(self, proceed: Proceed) -> None:
        if self.predicts and self.target.value is None:
            self.target.setFocus()
            raise XlmineError("Choose the target: the column that the model should predict.")
        if not self.inputs:
            raise XlmineError("Tick at least one input.")
        if self.predicts:
            self.wizard.work("Checking the columns", self.selector(), lambda _: proceed())
        else:
            proceed()

    def _list_columns(self) -> None:
        self._shown = self.source.data
        facts = self.source.facts
        self._unfit = {name: known.unfit for name, known in facts.items()}
        self._wishes = {name: wish for name, wish in self._wishes.items() if name in self._unfit}
        place = self.list.verticalScrollBar().value()
        self.list.blockSignals(True)
        self.list.fill([[name, "", f"{known.blanks:,}", f"{known.distinct:,}"] for name, known in facts.items()])
        self.list.blockSignals(False)
        self.kinds = {}
        for line, name in enumerate(facts):
            kind = self.kinds[name] = Choice({kind: kind.capitalize() for kind in KINDS}, characters=9)
            kind.pick(facts[name].kind)
            kind.on_change(partial(self._change_kind, name))
            self.list.embed(line, _KIND, kind, f"Kind of {name}")
            self.list.setColumnWidth(_KIND, kind.sizeHint().width() + 10)
        self.target.offer(list(facts))
        self._mark()
        self.list.horizontalHeader().setSectionResizeMode(_KIND, QHeaderView.ResizeMode.Fixed)
        self.list.setColumnWidth(0, min(max(self.list.sizeHintForColumn(0), 160), 280))
        self.list.verticalScrollBar().setValue(place)
        self.wizard.order_tabs()
        self._aim()

    def _change_kind(self, name: str) -> None:
        choice, kind = self.kinds[name], self.kinds[name].value
        choice.pick(self.source.facts[name].kind)

        def show() -> None:
            self._list_columns()
            self.kinds[name].setFocus()

        self.source.reread({**self.source.kinds, name: kind}, show)

    def _aim(self) -> None:
        self._mark()
        self.wizard.refresh()
        self.wizard.message.say("")
        if self.predicts == "class":
            kept = self.classes
            self.classes = ()
            self.wizard.attempt(partial(self._list_classes, kept))
            self.positive.setEnabled(bool(self.classes))
            if not self.classes:
                self.positive.offer([])
        elif self.predicts == "number":
            self.wizard.attempt(self._target_examples)

    def _target_examples(self) -> Examples | None:
        """With a single input, to be quick. Raises if the target will not do."""
        if self.target.value is None:
            return None
        usable = [name for name, why in self._unfit.items() if not why and name != self.target.value]
        numeric = self.predicts == "number"
        return select(self.source.data.frame, self.target.value, usable[:1] or None, numeric_target=numeric).examples

    def _list_classes(self, before: tuple[str, ...]) -> None:
        if (examples := self._target_examples()) is None:
            return
        self.classes = examples.classes
        shares = examples.class_counts() / len(examples)
        self.positive.offer({name: f"{name} ({share:.1%})" for name, share in zip(self.classes, shares, strict=True)})
        if self.classes != before:
            self.positive.pick(self.classes[class_of_interest(examples)])

    def _wanted(self, name: str) -> bool:
        return self._wishes.get(name, not self._unfit[name])

    def _wish(self, wishes: dict[str, bool]) -> None:
        self._wishes = wishes
        self._mark()

    def _ticked(self, cell: QTableWidgetItem) -> None:
        self._wish(self._wishes | {list(self._unfit)[cell.row()]: is_ticked(cell)})

    def _mark(self) -> None:
        """Show the ticks, and why any is missing."""
        self.list.blockSignals(True)
        for line, (name, why) in enumerate(self._unfit.items()):
            aimed, wanted = name == self.target.value, self._wanted(name)
            if cell := self.list.item(line, 0):
                tick(cell, wanted and not aimed, changeable=not aimed)
            self.list.put(line, _NOTE, "The target" if aimed else why or ("" if wanted else "Left out by you"), MUTED)
        self.list.blockSignals(False)
        self.count.say(f"{len(self.inputs):,} of {len(self._unfit):,} columns are inputs.")
