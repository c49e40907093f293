"""A table as series with one value for each period."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlmine.data import dates
from xlmine.errors import XlmineError, counted, find, listing
from xlmine.models.forecasting.steps import STEPS, Frequency, even_step, regular_step, step_for_totals
from xlmine.models.forecasting.times import Times, find_times
from xlmine.notices import Notice, Remedy, Severity

FEWEST_PERIODS = 6
MAX_PERIODS = 1_000_000
MAX_SERIES = 100
ROW_COUNT = "Rows"
"""The series of a table of transactions that has no amounts."""
_AVERAGED = re.compile(r"(?<![a-z])(?:price|rate|ratio|average|avg|mean|percent|pct|temp|temperature|age)(?![a-z])|%")
_CALENDAR_PART = re.compile(r"(?:year|quarter|qtr|month|week|weekday|day|hour|period|t)(?:[ _]?(?:no|number))?")
_KEY_NAME = re.compile(
    r"(?i:(?:^|[ _])(?:id|no|nr|number|code|key|ref|row)\.?$|^id[ _]|#$|^(?:zip|postcode|sku|invoice|order)$)"
    r"|[a-z](?:ID|Id|No|Code|Key)$|^Unnamed: 0$"
)
_FAR_OFF = 0.02
"""The largest share of the rows that are taken for mistyped dates."""


@dataclass(frozen=True, eq=False)
class TimeSeries:
    time: tuple[str, ...]
    """The columns that say when."""
    step: Frequency
    first: int
    """The number of the first period."""
    series: dict[str, np.ndarray]
    """Name -> its value in each period, or NaN. All are as long, and the last period has a value in some."""
    totalled: bool
    """A period has several rows."""
    averaged: list[str]
    """The series that are then averages, and not totals."""
    warnings: list[Notice]

    def __len__(self) -> int:
        return len(next(iter(self.series.values())))

    def labels(self, start: int, stop: int) -> list[str]:
        """Of the periods at these positions, which may lie in the future."""
        return self.step.labels(np.arange(start, stop) + self.first)


def numeric_columns(frame: pd.DataFrame, times: Times) -> list[str]:
    return [name for name, series in frame.items() if series.dtype.kind in "iuf" and name not in times.columns]


def default_targets(frame: pd.DataFrame, times: Times) -> list[str]:
    """The numeric columns, other than parts of the date and keys."""
    names = [name for name in numeric_columns(frame, times) if frame[name].notna().any()]
    # An amount may well be a large number that never recurs, so only its name can tell a key.
    return [name for name in names if not (_CALENDAR_PART.fullmatch(name.lower()) or _KEY_NAME.search(name))]


def history_of(frame: pd.DataFrame, time: str | None, targets: Sequence[str], step_name: str | None) -> TimeSeries:
    times = find_times(frame, time)
    names = _targets(frame, times, targets)
    used, warnings = _dated_rows(times)
    if names:
        # Rows that were made ready for future periods are still empty.
        used &= times.values <= times.values[used & frame[names].notna().any(axis=1).to_numpy()].max(initial=-np.inf)
    when = times.values[used]
    if not len(when):
        raise _too_few(0, "period")
    own = even_step("number", when) if times.numbered else regular_step(when)
    step = _asked_step(step_name, times, own) or own or step_for_totals(when)
    periods = step.periods(when)
    first, size = int(periods.min()), int(np.ptp(periods)) + 1
    if size > MAX_PERIODS:
        raise XlmineError(f"The table spans {counted(size, step.noun)}.", Remedy("choose a longer step", "step"))
    rows = np.bincount(periods - first, minlength=size)
    totalled = own is None or bool(rows.max() > 1)
    averaged = [name for name in names if totalled and _AVERAGED.search(name.lower())]
    series = {name: _by_period(frame[name].to_numpy(float)[used], periods - first, name in averaged) for name in names}
    if own is None:
        # Among transactions, a period without any has a total of nothing.
        series |= {name: np.where(rows, series[name], 0) for name in names if name not in averaged}
    if not names and totalled:
        series = {ROW_COUNT: rows.astype(float)}
    if not series:
        raise XlmineError(f'The table has no column of numbers to forecast, beside "{times.columns[0]}".')
    start, stop = _whole_periods(when, step, own) if step != own else (0, size)
    warnings += _partial_periods(step, first, size, start, stop)
    series, too_short = _long_enough({name: values[start:stop] for name, values in series.items()}, step, bool(targets))
    return TimeSeries(times.columns, step, first + start, series, totalled, averaged, [*warnings, *too_short])


def _targets(frame: pd.DataFrame, times: Times, wanted: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(find("column", name, frame.columns) for name in wanted))
    for name in set(names) - set(numeric_columns(frame, times)):
        problem = "is the time column" if name in times.columns else "does not hold numbers"
        raise XlmineError(f'"{name}" {problem}, so it cannot be forecast.', Remedy("choose another", "targets"))
    names = names or default_targets(frame, times)
    if len(names) > MAX_SERIES:
        sentence = f"At most {MAX_SERIES} columns are forecast at a time, not {len(names):,}."
        raise XlmineError(sentence, Remedy("choose some", "targets"))
    return names


def _dated_rows(times: Times) -> tuple[np.ndarray, list[Notice]]:
    """A mask of the rows that have a time, and not one so far from all the others that it must be a slip."""
    used, warnings = ~np.isnan(times.values), []
    name = times.columns[0]
    if not used.all():
        warnings.append(Notice("no-time", f'Left out for having no "{name}": {counted(int((~used).sum()))}.'))
    if used.sum() >= 20:
        share = max(_FAR_OFF, 1 / used.sum())
        low, high = np.quantile(times.values[used], [share, 1 - share], method="nearest")
        far = used & (np.abs(times.values - (low + high) / 2) > 1.5 * (high - low))
        if far.any() and high > low:
            example = times.values[far][:1]
            shown = f"{example[0]:g}" if times.numbered else str(dates.to_moments(example)[0])[:10]
            sentence = f'Left out for a "{name}" far from all the others, such as {shown}: {counted(int(far.sum()))}.'
            warnings.append(Notice("far-time", sentence))
            used &= ~far
    return used, warnings


def _asked_step(name: str | None, times: Times, own: Frequency | None) -> Frequency | None:
    if name is None:
        return None
    step = STEPS[find("step", name, STEPS)]
    if times.numbered:
        sentence = f'"{times.columns[0]}" numbers its periods, so it cannot be totalled by {step.noun}.'
        raise XlmineError(sentence, Remedy("leave the step as it is", "step"))
    if own and own.noun == step.noun:
        return own
    if own and _days(step) < 0.9 * _days(own):
        sentence = f"The table has one row a {own.noun}, so it cannot be forecast by {step.noun}."
        raise XlmineError(sentence, Remedy("choose a longer step", "step"))
    return step


def _days(step: Frequency) -> float:
    return step.size * {"minute": 1 / 1440, "month": 30.4}.get(step.unit, 1)


def _by_period(values: np.ndarray, positions: np.ndarray, average: bool) -> np.ndarray:
    """NaN for a period without any value."""
    known = ~np.isnan(values)
    totals, counts = np.bincount(positions, np.where(known, values, 0)), np.bincount(positions, known)
    return np.where(counts > 0, totals / np.maximum(counts, 1) if average else totals, np.nan)


def _whole_periods(when: np.ndarray, step: Frequency, own: Frequency | None) -> tuple[int, int]:
    """The positions from the first period to after the last that the rows cover from end to end."""
    distinct = np.unique(when if step.unit == "minute" else np.floor(when))
    periods = step.periods(distinct[[0, -1]])
    opening, closing = step.starts(periods + np.array([0, 1]))
    # Rows may miss an end of their period by as much as they often lie apart.
    slack = np.quantile(np.diff(distinct), 0.95) if len(distinct) > 1 else 0
    if own and own.unit == "month":
        distinct, slack = own.starts(own.periods(distinct)), 1.05 * _days(own)
    size = int(periods[1] - periods[0]) + 1
    return int(distinct[0] - opening >= 0.8 * slack + 1e-9), size - int(closing - distinct[-1] > slack + 1e-9)


def _partial_periods(step: Frequency, first: int, size: int, start: int, stop: int) -> Iterator[Notice]:
    if partial := step.labels(np.array([*range(start), *range(max(stop, start), size)], int) + first):
        sentence = f"Left out, since the rows cover only part of the {step.noun}: {' and '.join(partial)}."
        yield Notice("partial-period", sentence, severity=Severity.NOTE)


def _long_enough(
    series: dict[str, np.ndarray], step: Frequency, asked: bool
) -> tuple[dict[str, np.ndarray], list[Notice]]:
    counts = {name: int(np.count_nonzero(~np.isnan(values))) for name, values in series.items()}
    short = [name for name, count in counts.items() if count < FEWEST_PERIODS]
    if len(short) == len(series) or (short and asked):
        raise _too_few(counts[short[0]], step.noun, f'"{short[0]}"')
    sentence = f"Not forecast, for having values in fewer than {FEWEST_PERIODS} periods: {listing(short)}."
    return {name: series[name] for name in series if name not in short}, [
        Notice("too-short", sentence)
    ] if short else []


def _too_few(count: int, noun: str, what: str = "The table") -> XlmineError:
    return XlmineError(
        f"There are too few periods: {what} has values for {counted(count, noun)}, and a forecast needs at least "
        f"{FEWEST_PERIODS}. Add earlier rows.",
        code="too-few-periods",
    )
