"""xlmine exceptions"""

from typing import Annotated, Any

from xlmine.cli.common import Ignore, Inputs, Job, table_command, text


@table_command
def exceptions(
    job: Job,
    top: Annotated[
        str | None, text("--top", "N|N%", "List so many of the oddest cells. Default: those that are clearly odd.")
    ] = None,
    inputs: Inputs = None,
    ignore: Ignore = None,
) -> Any:
    """Find the cells that do not fit the rest of their row."""
    from xlmine.tasks import exceptions as task

    request = task.ExceptionsRequest(
        source=job.source, reading=job.reading, inputs=inputs, ignore=ignore or (), top=top
    )
    return task.exceptions(job.book, request)
