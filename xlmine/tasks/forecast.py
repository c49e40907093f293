"""Forecast: carry each numeric column of a table in time on into its next periods."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xlmine import progress, saved
from xlmine.data.table import Reading
from xlmine.errors import XlmineError
from xlmine.models.forecasting.outlook import Outlook, doubts, outlooks
from xlmine.models.forecasting.time_series import TimeSeries, history_of
from xlmine.notices import Notice, Remedy, Severity
from xlmine.reports.forecast import findings, sheets
from xlmine.tasks.outcome import Outcome
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store

MAX_AHEAD = 1_000


@dataclass(frozen=True, kw_only=True)
class ForecastRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    targets: Sequence[str] = ()
    """The columns to forecast. None named: every numeric one."""
    periods: int | None = None
    """How many to forecast. None: `usual_periods`."""
    time: str | None = None
    """The column that says when. None: it is looked for."""
    step: str | None = None
    """One of `steps.STEPS`, by which to total the rows. None: the table's own."""

    def obstacles(self) -> list[Notice]:
        if self.periods is None or 1 <= self.periods <= MAX_AHEAD:
            return []
        sentence = f"A forecast is of 1 to {MAX_AHEAD:,} periods, not {self.periods:,}."
        return [Notice("periods", sentence, Remedy("give another number", "periods"), severity=Severity.SERIOUS)]


def forecast(book: Workbook, request: ForecastRequest) -> Outcome:
    for obstacle in request.obstacles():
        raise XlmineError(obstacle)
    wanted = [*request.targets, *filter(None, [request.time])]
    table = read(book, request.source, request.reading, wanted)
    history = history_of(table.frame, request.time, request.targets, request.step)
    found = outlooks(history, request.periods or usual_periods(history))
    warnings = [*table.warnings, *history.warnings, *doubts(history, found)]
    progress.report("Drawing the sheets")
    changes = Store(book).add(sheets.build(history, found, table.address, warnings))
    book.apply(changes)
    lines = [findings.source(history)]
    lines += [f"{findings.headline(history, each)} {findings.tested(history, each)}" for each in found]
    periods = len(found[0].forecast.values)
    facts = {
        "source": table.address,
        "time": history.time[0],
        "step": history.step.noun,
        "totalled": history.totalled,
        "history": len(history),
        "periods": history.labels(len(history), len(history) + periods),
        "forecasts": {each.name: _facts(each) for each in found},
    }
    return Outcome(lines, warnings, facts, changes.results)


def usual_periods(history: TimeSeries) -> int:
    """One season or, without one, a dozen periods; but no more than a third of those that there are."""
    season = history.step.season
    return max(min(season if 4 <= season <= 24 else 12, len(history) // 3), 1)


def _facts(outlook: Outlook) -> saved.Json:
    made, test = outlook.forecast, outlook.backtest
    return {
        "values": made.values.tolist(),
        "low": made.low.tolist(),
        "high": made.high.tolist(),
        "season": made.season,
        "test": test
        and {"periods": test.periods, "error": test.error, "simple_error": test.simple_error, "inside": test.inside},
    }
