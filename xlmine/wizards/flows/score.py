"""Score: model, source, column matching, outputs, and where and how they are written."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout

from xlmine.errors import XlmineError
from xlmine.export.formulas.printer import formula_obstacle
from xlmine.options import Option
from xlmine.tasks.score.request import OPTIONAL, OUTPUTS, PROFIT, ScoreRequest, top_count
from xlmine.tasks.score.task import score
from xlmine.wizards.page import Flow, Page, Proceed
from xlmine.wizards.pages.matching import MatchingPage
from xlmine.wizards.pages.model import ModelPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.widgets import (
    Alternatives,
    Choice,
    Entry,
    Text,
    clear,
    column,
    number_text,
    panel,
    scrolling,
)
from xlmine.wizards.window import Wizard

_CUTOFF = Option(None, "", "", low=0, high=1, name='"Probability cut-off"', type=float)
_REPEATS = {
    "auto": "with the source's columns, unless it is large",
    "all": "with all of the source's columns",
    "keys": "with the source's key columns",
    "none": "with the scores alone",
}


class OutputsPage(Page):
    step = "Outputs"
    title = "Choose the outputs"
    intro = "Each ticked output becomes a column of scores."

    def __init__(self, model: ModelPage) -> None:
        super().__init__(model.wizard)
        self.model = model
        self.outputs: dict[str, QCheckBox] = {}
        self.obstacle: str | None = None
        """Why the model cannot be written as ordinary formulas."""
        self._task = ""
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self.top, self.cutoff = Entry("10%", "100 or 10%", 100), Entry("0.5", width=100)
        self.rows = Alternatives()
        self.rows.add("all", "&All rows, in their order")
        self.rows.add("top", "Only the &top rows, best first", control=self.top)
        self.rule = Alternatives()
        self.rule.add("model", "By the &model's own rule")
        self.rule.add("cutoff", "From a probability &cut-off of", control=self.cutoff)
        self.rule.add(PROFIT, "From the cut-off that earns most on the &Profit sheet")
        self._rule_title = Text("", "section")
        self._decision = panel(column(self._rule_title, self.rule, spacing=4))
        self.complete = QCheckBox("&Leave rows unscored if an input is blank or new to the model")
        self.drift = QCheckBox("Write a &Drift sheet: how these rows differ from those the model learned from")
        self.drift.setChecked(True)
        self.spss = QCheckBox("Name the columns as &SPSS Modeler does")
        rows = column(Text("Rows", "section"), self.rows, self.complete, spacing=4)
        more = column(Text("More", "section"), self.drift, self.spss, spacing=4)
        self.setLayout(column(scrolling(column(self._grid, rows, self._decision, more, None, spacing=14))))

    def enter(self) -> None:
        found = self.model.found
        if (task := found.model.task) != self._task:
            self._task = task
            clear(self._grid)
            self.outputs = {key: QCheckBox(label) for key, label in OUTPUTS[task].items()}
            for index, (key, box) in enumerate(self.outputs.items()):
                box.setChecked(key not in OPTIONAL)
                self._grid.addWidget(box, *divmod(index, 2))
        self.rows.forbid("top", "Clusters have no order." if task == "cluster" else None)
        profit = found.home and "Profit" in found.home[1].entry.sheets
        self.rule.forbid(PROFIT, None if profit else "This model has no Profit sheet.")
        self._decision.setVisible(task == "classify")
        if task == "classify":
            model: Any = found.model
            self._rule_title.say(f'When to predict "{model.classes[model.positive]}"')
        self.wizard.order_tabs()

    def leave(self, proceed: Proceed) -> None:
        self.answers()
        model = self.model.found.model

        def keep(obstacle: str | None) -> None:
            self.obstacle = obstacle
            proceed()

        self.wizard.work("Looking at the model", lambda: formula_obstacle(model), keep)

    def answers(self) -> dict[str, Any]:
        ticked = [key for key, box in self.outputs.items() if box.isChecked()]
        if not ticked:
            raise XlmineError("Tick at least one output.")
        top = self.top.text().strip() if self.rows.value == "top" else None
        if top is not None:
            top_count(top, 1)
        usual = ticked == [key for key in self.outputs if key not in OPTIONAL]
        return {
            "outputs": None if usual else ticked,
            "top": top,
            "cutoff": self._cutoff() if self._task == "classify" else None,
            "complete_only": self.complete.isChecked(),
            "drift": None if self.drift.isChecked() else False,
            "spss_names": self.spss.isChecked(),
        }

    def _cutoff(self) -> float | str | None:
        if self.rule.value != "cutoff":
            return PROFIT if self.rule.value == PROFIT else None
        if (cutoff := _CUTOFF.check(number_text(self.cutoff.text()))) is None:
            raise XlmineError("Give the probability cut-off, such as 0.3.")
        return float(cutoff)


class PlacePage(Page):
    step = "Finish"
    title = "Choose where the scores go"
    intro = "No filled cell is ever overwritten."

    def __init__(self, outputs: OutputsPage) -> None:
        super().__init__(outputs.wizard)
        self.outputs = outputs
        self.repeat = Choice(_REPEATS, characters=34)
        self.place = Alternatives()
        self.place.add("sheet", "On a new &sheet", "The sheet is named Scores. Earlier scores stay.", self.repeat)
        self.place.add("beside", "Beside the &data", "In the empty columns to the right of the table.")
        self.form = Alternatives()
        self.form.add("values", "&Values", "Fixed numbers and text, which open anywhere.")
        plain = "They recalculate when the data changes, and work without xlmine."
        self.form.add("formulas", "&Ordinary formulas", plain)
        ours = "XLMINE_PREDICT and the like follow the data and any retraining. They need xlmine in Excel for Windows."
        self.form.add("functions", "&Worksheet functions", ours)
        page = column(Text("Where", "section"), self.place, 6, Text("As", "section"), self.form, None)
        self.setLayout(column(scrolling(page)))

    def enter(self) -> None:
        chosen = self.outputs.answers()
        top = "The top rows are a fixed list, written as values on a sheet of their own." if chosen["top"] else None
        fixed = top or ("Only values can leave rows unscored." if chosen["complete_only"] else None)
        obstacles = {
            "Worksheet functions work only in Excel for Windows.": not getattr(self.wizard.book, "has_functions", True),
            "They need the model in this workbook. Import it with Models first.": self.outputs.model.file,
            "They follow the model's own rule, not a cut-off chosen here.": chosen["cutoff"] is not None,
        }
        self.place.forbid("beside", top)
        self.form.forbid("formulas", fixed or self.outputs.obstacle)
        self.form.forbid("functions", next((why for why, applies in obstacles.items() if applies), fixed))


def build(wizard: Wizard) -> Flow:
    model = ModelPage(wizard, "The stored model that will score the rows.")
    intro = "The rows to score. They need the model's inputs, but not its target."
    source = SourcePage(wizard, intro, lambda: model.found.model.inputs)
    matching = MatchingPage(model, source)
    outputs = OutputsPage(model)
    place = PlacePage(outputs)

    def request() -> ScoreRequest:
        return ScoreRequest(
            **model.answers(),
            **outputs.answers(),
            source=source.source,
            reading=source.reading,
            matching=matching.matching(),
            place=place.place.value,
            repeat=place.repeat.value,
            form=place.form.value,
        )

    return Flow([model, source, matching, outputs, place], score, request)
