"""The command line: arguments to a task. Command modules import nothing heavy until they run."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from xlmine.cli.wording import with_flags
from xlmine.errors import XlmineError
from xlmine.tasks.table import TASKS

COMMANDS = {name: task.module for name, task in TASKS.items()} | {
    "wizard": "wizard",
    "samples": "samples",
    "install": "addin",
    "uninstall": "addin",
    "doctor": "addin",
}
"""Command -> the module here that has a function of that name."""
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"xlmine {version('xlmine')}")
        raise typer.Exit


def _xlmine(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Data mining for Excel. To try it: xlmine samples churn, then xlmine classify churn.xlsx --target Status"""


def application(only: str | None = None) -> typer.Typer:
    """Every command, or just the one that is about to run."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_xlmine)
    for name, module in COMMANDS.items():
        if only == name or only not in COMMANDS:
            app.command(name)(getattr(import_module(f"xlmine.cli.{module}"), name.replace("-", "_")))
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # The process is ours, and short. Python's search for cycles would take a tenth of a command's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows has the ANSI code page, which lacks most letters and "≤".
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        application(arguments[0] if arguments else None)(arguments, prog_name="xlmine")
    except XlmineError as error:
        typer.echo(f"Error: {with_flags(error.notice)}", err=True)
        sys.exit(2)
    except MemoryError:
        typer.echo("Error: There is not enough memory for this. Use fewer rows or columns.", err=True)
        sys.exit(2)
