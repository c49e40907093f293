"""xlmine forecast"""

from typing import Annotated, Any

from xlmine.cli.common import Job, table_command, text


@table_command
def forecast(
    job: Job,
    periods: Annotated[int | None, text("--periods", "N", "How many periods to forecast. Default: one season.")] = None,
    targets: Annotated[
        list[str] | None, text("--target", "COL", "A column to forecast; repeatable. Default: every numeric one.")
    ] = None,
    time: Annotated[
        str | None, text("--time", "COL", "The column that says when. Default: found in the table.")
    ] = None,
    step: Annotated[
        str | None, text("--step", "STEP", "Total the rows by hour, day, week, month, quarter or year.")
    ] = None,
) -> Any:
    """Forecast the next periods of a table in time."""
    from xlmine.tasks import forecast as task

    request = task.ForecastRequest(
        source=job.source, reading=job.reading, targets=targets or (), periods=periods, time=time, step=step
    )
    return task.forecast(job.book, request)
