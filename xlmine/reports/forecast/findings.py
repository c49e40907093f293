"""A forecast in sentences."""

from xlmine.errors import counted, listing
from xlmine.models.forecasting.outlook import Backtest, Outlook
from xlmine.models.forecasting.time_series import ROW_COUNT, TimeSeries
from xlmine.sheets import layout


def amount_format(outlook: Outlook) -> str:
    """Whole numbers from 100 up, and about three digits below that."""
    largest = max(abs(outlook.forecast.high).max(), abs(outlook.forecast.low).max())
    if largest >= 1e15 or 0 < largest < 0.1:
        return "0.00E+00" if largest >= 1e15 or largest < 1e-4 else "0.00000"
    return "#,##0" if largest >= 100 else "0.0" if largest >= 10 else "0.00" if largest >= 1 else "0.000"


def source(history: TimeSeries) -> str:
    """What was read: the periods, and any totalling."""
    noun, size = history.step.noun, len(history)
    span = f"{history.labels(0, 1)[0]} to {history.labels(size - 1, size)[0]}"
    said = f"{listing(history.time)} gives {counted(size, noun)}, from {span}."
    if list(history.series) == [ROW_COUNT]:
        return f"{said} The rows of each {noun} are counted."
    if history.averaged:
        return f"{said} The rows of each {noun} are totalled, except that {listing(history.averaged)} is averaged."
    return f"{said} The rows of each {noun} are totalled." if history.totalled else said


def headline(history: TimeSeries, outlook: Outlook) -> str:
    """The next period's value, and the level of all those forecast against as many before."""
    forecast, code, noun = outlook.forecast, amount_format(outlook), history.step.noun
    value, low, high = (layout.shown(each[0], code) for each in (forecast.values, forecast.low, forecast.high))
    first = history.labels(len(history), len(history) + 1)[0]
    said = f'"{outlook.name}" is forecast at {value} for {first}, likely between {low} and {high}.'
    change = growth(outlook)
    if change is None or len(forecast.values) == 1:
        return said
    level = "about level with" if abs(change) < 0.005 else f"{abs(change):.1%} {'above' if change > 0 else 'below'}"
    before = f"the last {len(forecast.values):,}" if _lag(outlook) == len(forecast.values) else "the same a season ago"
    return f"{said} The next {counted(len(forecast.values), noun)} are {level} {before}."


def _lag(outlook: Outlook) -> int:
    """How far back the periods start that the forecast is compared with: whole seasons, so that like meets like."""
    season = outlook.forecast.season
    return -(-len(outlook.forecast.values) // season) * season


def growth(outlook: Outlook) -> float | None:
    """None where a share of the earlier values would mean nothing."""
    before = outlook.past[-_lag(outlook) :][: len(outlook.forecast.values)]
    if _lag(outlook) > len(outlook.past) or (before < 0).any() or not (before > 0).any():
        return None
    known = before >= 0
    return float(outlook.forecast.values[known].sum() / before[known].sum() - 1)


def repeating(history: TimeSeries, test: Backtest) -> str:
    """The simple forecast that it is measured against."""
    if test.repeated == 1:
        return "repeating the last value"
    cycles = {"month": "year", "working day": "week", "minute": "day", "day": "week" if test.repeated == 7 else "year"}
    return f"repeating the {cycles.get(history.step.unit, 'season')} before"


def tested(history: TimeSeries, outlook: Outlook) -> str:
    test = outlook.backtest
    if test is None:
        return "There are too few periods to test the forecast."
    if test.scale:
        ours, simple = (f"{error / test.scale:.1%}" for error in (test.error, test.simple_error))
    else:
        ours, simple = (layout.shown(error, amount_format(outlook)) for error in (test.error, test.simple_error))
    return (
        f"Tested on the latest {counted(test.periods, history.step.noun)}, it was off by {ours} on average, "
        f"{'better' if test.is_better else 'no better'} than the {simple} from {repeating(history, test)}. "
        f"Its band held {test.inside:,} of them."
    )
