"""xlmine install, uninstall and doctor"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from xlmine.cli.common import deliver, text
from xlmine.errors import XlmineError, counted


def install(
    folder: Annotated[Path | None, text("--to", "DIR", "Only build xlmine.xlam, into this folder.")] = None,
) -> None:
    """Add the xlmine tab and worksheet functions to your Excel."""
    from xlmine.excel import install as installing

    written = installing.install(folder)

    def show() -> None:
        typer.echo("\n".join(f"Wrote {path}" for path in written))
        if folder is None:
            typer.echo("Restart Excel, and look for the xlmine tab. If it is missing, run: xlmine doctor")

    deliver({"files": [str(path) for path in written]}, show)


def uninstall() -> None:
    """Remove the add-in from Excel. Workbooks and their models stay as they are."""
    from xlmine.excel import install as installing

    removed = installing.uninstall()
    report = "\n".join(f"Removed {path}" for path in removed) or "The add-in is not installed."
    deliver({"files": [str(path) for path in removed]}, partial(typer.echo, report))


def doctor() -> None:
    """Check the set-up and the add-in, and say how to mend faults."""
    from xlmine.excel.doctor import examine

    checks = []
    for check in examine():
        checks.append(check)
        # Each is shown as it comes, since the self-test takes a while.
        deliver({"checks": [asdict(each) for each in checks]}, partial(typer.echo, str(check)))

    def conclude() -> None:
        if faults := sum(check.failed for check in checks):
            raise XlmineError(f"{counted(faults, 'check')} failed. Mend the first, and run this again.")

    deliver({}, conclude)
