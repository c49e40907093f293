"""How a model is to be tested."""

from collections.abc import Callable
from typing import Any

from xlmine.errors import XlmineError
from xlmine.training.validation import Plan
from xlmine.wizards.page import Page
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.widgets import Alternatives, Choice, column, counter, scrolling
from xlmine.workbook.interface import Source


class ValidationPage(Page):
    step = "Validation"
    title = "Choose how to test"
    intro = "A model is judged on rows that it has not seen. The one that is stored then learns from every row."

    def __init__(self, source: SourcePage, textbook: Callable[[], bool] = lambda: False, optional: bool = True) -> None:
        super().__init__(source.wizard)
        self.source, self._textbook, self._was_textbook = source, textbook, False
        self.fields = {"plan": "", "holdout": "Holdout", "folds": "Cross-validation", "test": "A test sheet"}
        default = Plan()
        self.holdout = counter(round(default.holdout * 100), 5, 90, "%")
        self.folds = counter(default.folds, 2, 100, " folds")
        self.test = Choice(prompt="Choose a sheet", characters=22)
        self.method = method = Alternatives()
        method.add("auto", "&Automatic", "Chooses a test that suits the size of the table. Recommended.")
        method.add("holdout", "&Holdout", "Sets a random share of the rows aside to test on. Quick.", self.holdout)
        each = "Tests on each part of the table in turn. Slower, but steadier on small tables."
        method.add("cross-validation", "&Cross-validation", each, self.folds)
        other = "Tests on another table with the same columns and known answers, such as a later month."
        method.add("test", "A &test sheet", other, self.test)
        if optional:
            method.add("none", "N&o test", "Nothing will then say how well the model does on new rows.")
        self.setLayout(column(scrolling(column(method, None))))

    def enter(self) -> None:
        own = self.source.sheet.value if not self.source.source.range else None
        others = {place: name for place, name in self.source.places.items() if place != own}
        self.test.offer(others)
        self.method.forbid("test", None if others else "This workbook has no other sheet to test on.")
        if self._textbook() != self._was_textbook:
            self._was_textbook = self._textbook()
            self.method.pick("none" if self._was_textbook else "auto")

    def check(self) -> None:
        if self.method.value == "test" and self.test.value is None:
            self.test.setFocus()
            raise XlmineError("Choose the sheet to test on.")

    def answers(self) -> dict[str, Any]:
        test: Source | None = self.test.value if self.method.value == "test" else None
        plan = Plan(self.method.value, self.holdout.value() / 100, self.folds.value())
        return {"plan": None if plan.method == "auto" else plan, "test": test}
