"""Compare: source, columns, the algorithms and the measure, validation, finish."""

from xlmine.errors import XlmineError
from xlmine.models.contract import ClassifierOptions
from xlmine.tasks.compare import DEFAULT_ALGORITHMS, CompareRequest, compare
from xlmine.tasks.training import default_name
from xlmine.training.goals import METRICS
from xlmine.wizards.options_form import OptionsForm
from xlmine.wizards.page import Flow, Page
from xlmine.wizards.pages.algorithm import learners
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.pages.finish import FinishPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.pages.validation import ValidationPage
from xlmine.wizards.tables import Names
from xlmine.wizards.widgets import Choice, Text, clear, column, form, row
from xlmine.wizards.window import Wizard

_LEARNERS = learners("classify")


class ContestPage(Page):
    step = "Algorithms"
    title = "Choose the algorithms"
    intro = "Each is tested on the same rows, beside always guessing the largest class."

    def __init__(self, columns: ColumnsPage) -> None:
        super().__init__(columns.wizard)
        self.columns = columns
        self.list = Names("Algorithms", ticks=True)
        self.list.offer({name: learner.label for name, learner in _LEARNERS.items()}, DEFAULT_ALGORITHMS)
        self.list.setFixedWidth(self.list.sizeHintForColumn(0) + 24)
        self.description = Text()
        self.description.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.measure = Choice({None: "Automatic", **METRICS})
        self.options = OptionsForm(ClassifierOptions.declared())
        self._holder = column(self.options)
        automatic = Text("Automatic is AUC for two unbalanced classes, and else accuracy.", "note")
        details = column(self.description, form(("&Rank them by", self.measure)), automatic, self._holder)
        details.setStretchFactor(self._holder, 1)
        self.setLayout(row(self.list, details, spacing=18))
        self.list.currentRowChanged.connect(lambda _: self._describe())
        self._describe()

    def enter(self) -> None:
        entered = self.options.given()
        clear(self._holder)
        self.options = OptionsForm(ClassifierOptions.declared(), self.columns.classes)
        self.options.show_values(entered)
        self._holder.addWidget(self.options)
        self.wizard.order_tabs()

    def check(self) -> None:
        if not self.list.ticked:
            raise XlmineError("Tick at least one algorithm.")
        if self.measure.value == "cost" and "costs" not in self.options.values():
            raise XlmineError("To rank by cost, give the misclassification costs on the Decision tab.")
        self.options.values()

    def _describe(self) -> None:
        self.description.say(_LEARNERS[self.list.value].description)


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard)
    columns = ColumnsPage(source, "class")
    contest = ContestPage(columns)
    validation = ValidationPage(source, optional=False)
    stored = "A leaderboard is written, and the winner is stored in the workbook under this name."
    finish = FinishPage(columns, lambda: default_name(columns.target.value, "best"), intro=stored)

    def request() -> CompareRequest:
        return CompareRequest(
            **columns.answers(),
            **validation.answers(),
            algorithms=contest.list.ticked,
            metric=contest.measure.value,
            options=contest.options.values(),
            name=finish.model_name,
        )

    return Flow([source, columns, contest, validation, finish], compare, request)
