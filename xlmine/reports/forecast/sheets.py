"""The Forecast sheet, with a chart for each series, and its numbers as a plain table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xlmine.data import dates
from xlmine.data.area import Area
from xlmine.errors import counted
from xlmine.models.forecasting.outlook import Outlook
from xlmine.models.forecasting.time_series import TimeSeries
from xlmine.notices import Notice, Severity
from xlmine.reports.common import summary_parts as parts
from xlmine.reports.forecast import findings
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP, Field
from xlmine.sheets.sheet import Chart, Series, Sheet

FORECAST, DATA = "Forecast", "Forecast Data"
MOST_CHARTS = 12
_LAST = LEFT + 5
_WIDTHS = {LEFT: 26} | dict.fromkeys(range(LEFT + 1, _LAST + 1), 16)
_CHART_HEIGHT = 290
_CHARTS_A_PAGE, _ROWS_ABOVE_TWO_CHARTS = 2, 9
_MOST_LISTED = 24
_AXIS_LABELS = 10
_LEVEL = {"rotation": 360}
"""To XlsxWriter, 0 would leave the angle to Excel."""


def build(history: TimeSeries, outlooks: Sequence[Outlook], address: str, warnings: Sequence[Notice]) -> list[Sheet]:
    periods = len(outlooks[0].forecast.values)
    sentence = (
        f"The next {counted(periods, history.step.noun)}, if the past level, trend and season go on. About 95% of "
        "actual values should fall in the band. It cannot foresee a change of course."
    )
    sheet = parts.new_summary(FORECAST, FORECAST, sentence, _WIDTHS)
    row = _overview(sheet, history, outlooks) if len(outlooks) > 1 else TOP - 1
    row = parts.warnings(sheet, row, [each for each in warnings if each.severity > Severity.NOTE])
    on_first_page = 2 if row <= _ROWS_ABOVE_TWO_CHARTS else 1
    for number, outlook in enumerate(outlooks[:MOST_CHARTS]):
        if number >= on_first_page and (number - on_first_page) % _CHARTS_A_PAGE == 0:
            sheet.page_breaks.append(row)
        row = parts.sentences(
            sheet, row, outlook.name, [findings.headline(history, outlook), findings.tested(history, outlook)]
        )
        sheet.heights[row] = 6
        sheet.charts.append((row + 1, LEFT, _chart(sheet, history, outlook, _LAST + 2 + 5 * number)))
        row += 1 + layout.rows_under(_CHART_HEIGHT + 10)
    if len(outlooks) == 1 and periods <= _MOST_LISTED:
        labels = Field(_period_header(history), history.labels(len(history), len(history) + periods))
        row = layout.table(sheet, row + 1, [labels, *_forecast_fields(outlooks[0], "", 0)]).next_row
    made = [
        ("Table", f"{address}. {findings.source(history)}"),
        ("Method", "The average of three kinds of exponential smoothing, with the season where there is one."),
        *(("Note", each) for each in warnings if each.severity == Severity.NOTE),
    ]
    row = parts.pairs(sheet, row, "How it was made", made)
    parts.links(sheet, row, {DATA: "Each period's forecast and band, to work with"})
    return [sheet, _data(history, outlooks)]


def _overview(sheet: Sheet, history: TimeSeries, outlooks: Sequence[Outlook]) -> int:
    tests = [outlook.backtest if outlook.backtest and outlook.backtest.scale else None for outlook in outlooks]
    simple = next((findings.repeating(history, test) for test in tests if test), "repeating the past")
    first = history.labels(len(history), len(history) + 1)[0]
    fields = [
        Field("Column", [outlook.name for outlook in outlooks], max_width=_WIDTHS[LEFT]),
        Field(f"Forecast for {first}", [outlook.forecast.values[0] for outlook in outlooks], "#,##0"),
        Field(
            f"Next {len(outlooks[0].forecast.values):,} against before",
            [findings.growth(outlook) for outlook in outlooks],
            "+0.0%;-0.0%;0.0%",
        ),
        Field("Error when tested", [test and test.error / test.scale for test in tests], theme.PERCENT),
        Field(f"Error of {simple}", [test and test.simple_error / test.scale for test in tests], theme.PERCENT),
        Field("The forecast was", [("Better" if test.is_better else "No better") if test else None for test in tests]),
    ]
    body = layout.table(sheet, TOP, fields).body
    for row, outlook in enumerate(outlooks, body.top):
        value, style = sheet.cells[row, LEFT + 1]
        sheet.put(row, LEFT + 1, value, style.but(format=findings.amount_format(outlook)))
    return body.bottom + 1


def _chart(sheet: Sheet, history: TimeSeries, outlook: Outlook, left: int) -> Chart:
    """Its numbers go in five hidden columns from `left`. The band is an area stacked on an unseen one."""
    forecast, periods = outlook.forecast, len(outlook.forecast.values)
    shown = min(len(history) - int(np.argmax(~np.isnan(outlook.past))), max(4 * periods, 3 * forecast.season, 36))
    past, nothing = outlook.past[-shown:], np.full(periods, np.nan)
    # The forecast's line starts from the last actual value, and the band has no width until then.
    lead = np.append(np.full(shown - 1, np.nan), past[-1])
    floor = np.nanmin(np.append(past, forecast.low))
    columns: dict[str, Any] = {
        "Period": history.labels(len(history) - shown, len(history) + periods),
        "Low": np.append(np.where(np.isnan(past), floor, past), forecast.low),
        "95% band": np.append(np.zeros(shown), forecast.high - forecast.low),
        "Actual": np.append(past, nothing),
        "Forecast": np.append(lead, forecast.values),
    }
    areas = {}
    for column, (name, values) in enumerate(columns.items(), left):
        sheet.hidden_columns.add(column)
        areas[name] = Area(0, column, len(values) - 1, column)
        for row, value in enumerate(values):
            sheet.put(row, column, value)

    def series(name: str, **look: object) -> Series:
        return Series(name, areas[name], areas["Period"], look)

    unlined = {"none": True}
    lines = [
        series("Actual", line={"color": theme.NAVY, "width": 1.75}),
        series("Forecast", line={"color": theme.ORANGE, "width": 2.25}),
    ]
    band = [
        series("Low", fill=unlined, border=unlined),
        series("95% band", fill={"color": theme.tint(theme.ORANGE, 0.25)}, border=unlined),
    ]
    every = math.ceil((shown + periods) / _AXIS_LABELS)
    return Chart(
        "area stacked",
        band,
        x_axis={"interval_unit": every, "interval_tick": every, "label_position": "low", "num_font": _LEVEL},
        y_axis={"num_format": findings.amount_format(outlook), "crossing": "min"}
        | _axis_ends(floor, np.nanmax(np.append(past, forecast.high))),
        legend={"delete_series": [0]},
        width=layout.column_pixels(sheet, LEFT, _LAST),
        height=_CHART_HEIGHT,
        overlay=Chart("line", lines),
    )


def _axis_ends(low: float, high: float) -> dict[str, float]:
    """Round ends close to the values. An area chart would otherwise start at 0, and flatten them."""
    if not high > low:
        return {}
    power = 10 ** math.floor(math.log10((high - low) / 5))
    unit = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= 7)
    return {"min": math.floor(low / unit) * unit, "max": math.ceil(high / unit) * unit, "major_unit": unit}


def _period_header(history: TimeSeries) -> str:
    return history.step.noun.capitalize() if history.step.noun.isalpha() else "Period"


def _forecast_fields(outlook: Outlook, prefix: str, after: int) -> list[Field]:
    """Forecast, Low and High, under `after` empty rows."""
    forecast, code, empty = outlook.forecast, findings.amount_format(outlook), np.full(after, np.nan)
    named = {"forecast": forecast.values, "low": forecast.low, "high": forecast.high}
    return [
        Field(f"{prefix} {name}" if prefix else name.capitalize(), np.append(empty, values), code)
        for name, values in named.items()
    ]


def _data(history: TimeSeries, outlooks: Sequence[Outlook]) -> Sheet:
    """The past is given too where it was totalled, since no other sheet has it then."""
    step, periods = history.step, len(outlooks[0].forecast.values)
    first = 0 if history.totalled else len(history)
    if step.unit == "month" and step.size > 1:
        when = Field(_period_header(history), history.labels(first, len(history) + periods))
    else:
        starts = step.starts(np.arange(first, len(history) + periods) + history.first)
        code = {"number": "0", "month": "mmm yyyy", "minute": theme.DATE_TIME}.get(step.unit, theme.DATE)
        when = Field(_period_header(history), starts if step.unit == "number" else dates.to_moments(starts), code)
    fields = [when]
    for outlook in outlooks:
        if history.totalled:
            actual = np.append(outlook.past, np.full(periods, np.nan))
            fields.append(Field(outlook.name, actual, findings.amount_format(outlook)))
        fields += _forecast_fields(outlook, outlook.name, len(history) - first)
    sheet = layout.data_sheet(DATA, fields)
    # It is a result, and must not be taken for the table when the command is run again.
    sheet.is_data = False
    return sheet
