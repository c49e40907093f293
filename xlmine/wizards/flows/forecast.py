"""Forecast: the table, and then what to forecast and how far."""

from xlmine.errors import XlmineError
from xlmine.models.forecasting.steps import STEPS
from xlmine.models.forecasting.time_series import history_of, numeric_columns
from xlmine.models.forecasting.times import find_times
from xlmine.reports.forecast import findings
from xlmine.tasks.forecast import MAX_AHEAD, ForecastRequest, forecast, usual_periods
from xlmine.wizards.page import Flow, Page
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.tables import Names
from xlmine.wizards.widgets import Choice, Text, caption, column, counter, form, row
from xlmine.wizards.window import Wizard


class ForecastPage(Page):
    step = "Forecast"
    title = "Say what to forecast"
    intro = "Each ticked column is carried on from its own past, with a band that shows how sure that is."

    def __init__(self, source: SourcePage) -> None:
        super().__init__(source.wizard)
        self.source = source
        self.fields = {"time": "Time column", "step": "Period", "periods": "Look ahead", "targets": "Columns"}
        self._table: object = None
        self.time = Choice(prompt="Choose a column", characters=22)
        self.period = Choice({None: "Automatic", **{name: name.capitalize() for name in STEPS}}, characters=22)
        self.periods = counter(12, 1, MAX_AHEAD)
        self.list = Names("Columns", ticks=True)
        self.found, self.warnings = Text("", "note"), Text("", "warning")
        choices = form(("&Time column", self.time), ("&Period", self.period), ("&Look ahead", self.periods))
        left = column(choices, 6, self.found, self.warnings, None)
        self.setLayout(row(left, column(caption("&Columns", self.list), self.list), spacing=24))
        self.layout().setStretch(0, 1)  # type: ignore[union-attr]
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self.time.on_change(self._follow)
        self.period.on_change(self._follow)

    def request(self) -> ForecastRequest:
        return ForecastRequest(
            **self.source.answers(),
            targets=self.list.ticked,
            periods=self.periods.value(),
            time=self.time.value,
            step=self.period.value,
        )

    def enter(self) -> None:
        if self._table is self.source.data:
            return
        self._table = self.source.data
        self.time.offer(list(self.source.data.frame))
        self.time.pick(None)
        self._follow()

    def check(self) -> None:
        if self.list.count() and not self.list.ticked:
            raise XlmineError("Tick at least one column to forecast.")

    def _follow(self) -> None:
        """Show what the time column and the period come to."""
        frame = self.source.data.frame
        try:
            times = find_times(frame, self.time.value)
            self.time.pick(times.columns[0])
            offered = {name: name for name in numeric_columns(frame, times)}
            ticked = [name for name in self.list.ticked if name in offered]
            self.list.offer(offered, ticked)
            history = history_of(frame, times.columns[0], (), self.period.value)
        except XlmineError as problem:
            self.found.say("")
            self.warnings.say(self.wizard.worded(problem.notice))
            return
        self.list.tick_only(ticked or list(history.series))
        self.periods.setValue(usual_periods(history))
        self.periods.setSuffix(f" {history.step.noun}s")
        self.found.say(findings.source(history))
        self.warnings.say("\n".join(map(self.wizard.worded, history.warnings)))


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard, "A table with a column of dates or periods, and amounts: one row a period, or a sale.")
    page = ForecastPage(source)
    return Flow([source, page], forecast, page.request, finish_from=source)
