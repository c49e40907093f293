"""Explore: source, a histogram to settle the bins on, and what to write."""

from xlmine.errors import XlmineError
from xlmine.prepare.binning import MAX_BINS
from xlmine.sheets import theme
from xlmine.tasks.explore import MAX_CLASSES, MAX_COLUMNS, ExploreRequest, explore, preview, split_by
from xlmine.wizards.histogram import Histogram
from xlmine.wizards.page import Flow, Page
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.tables import Names
from xlmine.wizards.widgets import Alternatives, Choice, Text, button, caption, column, counter, row
from xlmine.wizards.window import Wizard

_METHODS = {
    "equal-width": "Equal width",
    "equal-frequency": "Equal frequency",
    "entropy": "Entropy",
    "auto": "Automatic",
}


class HistogramPage(Page):
    step = "Columns"
    title = "Look at the columns"
    intro = "Click a column to see how its values are spread. The ticked ones go on the sheet."

    def __init__(self, source: SourcePage) -> None:
        super().__init__(source.wizard)
        self.source = source
        self.list = Names("Columns", ticks=True)
        self.list.setFixedWidth(190)
        self.bins = counter(ExploreRequest.bins, 2, MAX_BINS)
        self.bins.setMinimumWidth(64)
        self.method = Choice(_METHODS, characters=11)
        self.target = Choice(characters=16)
        self.shown = Text("", "section")
        self.histogram = Histogram()
        self.tick_all = button("&All", self.list.tick_all)
        self.tick_one = button("&Only this", lambda: self.list.tick_only([self.list.value]))
        controls = row(
            *(caption("B&ins", self.bins), self.bins, 8),
            *(caption("&Method", self.method), self.method, 8),
            *(caption("&Split by", self.target), self.target),
        )
        controls.addStretch(1)
        beneath = row(
            column(self.list, row(self.tick_all, self.tick_one)), column(self.shown, self.histogram), spacing=18
        )
        beneath.setStretch(1, 1)
        self.setLayout(column(controls, beneath, spacing=12))
        self.list.currentRowChanged.connect(lambda _: self._draw())
        self.bins.valueChanged.connect(lambda _: self._draw())
        self.method.on_change(self._draw)
        self.target.on_change(self._draw)

    def enter(self) -> None:
        facts = self.source.facts
        fresh = self.list.value not in facts
        self.list.offer({name: name for name in facts}, ticked=list(facts)[:MAX_COLUMNS])
        splitters: dict[str | None, str] = {
            name: name for name, known in facts.items() if 2 <= known.distinct <= MAX_CLASSES
        }
        self.target.offer({None: "Nothing", **splitters})
        if fresh:
            self.list.blockSignals(True)
            self.list.pick(next(filter(self.source.is_numeric, facts), None))
            self.list.blockSignals(False)
        self._draw()

    def check(self) -> None:
        if not self.list.ticked:
            raise XlmineError("Tick at least one column.")
        self._check_method()

    def _check_method(self) -> None:
        if self.method.value == "entropy" and self.target.value is None:
            raise XlmineError('Entropy bins are chosen to separate classes. Choose a column under "Split by".')

    def _draw(self) -> None:
        self.bins.setEnabled(self.method.value != "entropy")
        self.wizard.attempt(self._count)

    def _count(self) -> None:
        self._check_method()
        table, name, target = self.source.data, self.list.value, self.target.value
        bins, method = self.bins.value(), self.method.value

        def count() -> tuple:
            spread, classes = preview(table, name, bins, method, target), split_by(table, target)[0]
            if classes is None:
                return spread.labels, spread.by_class, [theme.BLUE], ()
            colors = theme.class_colors(len(classes.labels), classes.positive)
            return spread.labels, spread.by_class, colors, classes.labels

        def draw(bars: tuple) -> None:
            self.shown.say(name)
            self.histogram.plot(*bars)

        self.wizard.work("Counting", count, draw, lock=False)


class BinnedPage(Page):
    step = "Finish"
    title = "Choose what to write"
    intro = "The Explore sheet gives each ticked column's statistics, frequency table and chart."

    def __init__(self, columns: HistogramPage) -> None:
        super().__init__(columns.wizard)
        self.columns = columns
        self.binned = Alternatives()
        self.binned.add(None, "&Only the Explore sheets", "The data stays as it is.")
        beside = "Each number's bin goes in the empty columns to the right of the table. No filled cell is overwritten."
        self.binned.add("beside", "Also add the binned columns be&side the data", beside)
        copy = "A new sheet gets the table with the binned columns added."
        self.binned.add("sheet", "Also add them to a &copy of the data", copy)
        self.setLayout(column(self.binned, None))

    def enter(self) -> None:
        numeric = any(map(self.columns.source.is_numeric, self.columns.list.ticked))
        for place in ("beside", "sheet"):
            self.binned.forbid(place, None if numeric else "Only numbers and dates are binned, and none is ticked.")


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard)
    columns = HistogramPage(source)
    output = BinnedPage(columns)

    def request() -> ExploreRequest:
        return ExploreRequest(
            source=source.source,
            reading=source.reading,
            columns=columns.list.ticked,
            bins=columns.bins.value(),
            method=columns.method.value,
            target=columns.target.value,
            binned=output.binned.value,
        )

    return Flow([source, columns, output], explore, request)
