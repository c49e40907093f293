"""xlmine install, uninstall and doctor"""

from pathlib import Path
from typing import Annotated

import typer

from xlmine.cli.common import text
from xlmine.errors import XlmineError


def install(
    folder: Annotated[Path | None, text("--to", "DIR", "Only build xlmine.xlam, into this folder.")] = None,
) -> None:
    """Add the xlmine tab and worksheet functions to your Excel."""
    from xlmine.excel import install as installing

    for path in installing.install(folder):
        typer.echo(f"Wrote {path}")
    if folder is None:
        typer.echo("Restart Excel, and look for the xlmine tab. If it is missing, run: xlmine doctor")


def uninstall() -> None:
    """Remove the add-in from Excel. Workbooks and their models stay as they are."""
    from xlmine.excel import install as installing

    removed = installing.uninstall()
    typer.echo("\n".join(f"Removed {path}" for path in removed) or "The add-in is not installed.")


def doctor() -> None:
    """Check the set-up and the add-in, and say how to mend faults."""
    from xlmine.excel.doctor import examine

    faults = 0
    for check in examine():
        typer.echo(f"{check.state:7}{check.finding}")
        if check.remedy:
            typer.echo(f"{'':7}{check.remedy}")
        faults += check.failed
    if faults:
        raise XlmineError(
            f"{faults} {'check' if faults == 1 else 'checks'} failed. Mend the first, and run this again."
        )
