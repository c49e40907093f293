"""xlmine export"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from xlmine.cli import common
from xlmine.cli.common import text
from xlmine.cli.score import SpssNames
from xlmine.cli.wording import with_flags
from xlmine.errors import XlmineError
from xlmine.notices import Remedy


def export(
    file: Annotated[Path, Argument(metavar="BOOK", help="A workbook that holds the model, or an exported JSON file.")],
    format: Annotated[str, text("--format", "json|sql|pmml", "What to write the model as. Default: json.")] = "json",
    model: common.ModelName = None,
    dialect: Annotated[
        str | None, text("--dialect", "D", "For SQL: sqlite (the default), duckdb, postgres, sqlserver or spark.")
    ] = None,
    table: Annotated[str | None, text("--table", "NAME", "For SQL: the table to score. Default: data.")] = None,
    ranks: Annotated[bool, Option("--ranks", help="For SQL: add Rank and Decile, which sorts the table.")] = False,
    spss_names: SpssNames = False,
    prepared: Annotated[
        bool, Option("--prepared", help="For SQL and PMML: read the columns as Prepare wrote them.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file, not to standard output.")
    ] = None,
) -> None:
    """Print a stored model as JSON, SQL or PMML."""
    from xlmine.tasks import export as task

    request = task.ExportRequest(
        model=model, format=format, dialect=dialect, table=table, ranks=ranks, spss_names=spss_names, prepared=prepared
    )
    exported = task.export_file(file, request)
    notes = exported.save(output) if output else []
    warnings = [with_flags(warning) for warning in (*exported.warnings, *notes)]

    def show() -> None:
        for warning in warnings:
            echo(f"Warning: {warning}", err=True)
        if output:
            echo(f"Wrote {output}")
        else:
            _print(exported.text)

    common.deliver({"output": str(output) if output else None, "text": exported.text, "warnings": warnings}, show)


def _print(text: str) -> None:
    """As bytes, since a console's own encoding may lack some of the labels' letters."""
    try:
        echo(text.encode(), nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        # Closing drops what is still buffered, which Python would try to write once more on its way out.
        with suppress(OSError):
            sys.stdout.close()
        raise XlmineError(
            f"The export could not be written in full ({error.strerror}).", Remedy("write it elsewhere", "output")
        ) from None
