"""xlmine wizard"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from xlmine.errors import XlmineError


def wizard(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A workbook or CSV file. Without it, choose one in the window.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.xlsx", help="Default: NAME-xlmine.xlsx beside FILE.")
    ] = None,
    in_place: Annotated[bool, Option("--in-place", help="Write into FILE itself.")] = False,
) -> None:
    """Open the wizards on a file that is not open in Excel."""
    if file and not file.is_file():
        raise XlmineError(f'There is no file "{file}".')
    if not file and (output or in_place):
        raise XlmineError("--output and --in-place say where a file's results go. Name the FILE too.")
    try:
        from xlmine.wizards import app
    except ImportError as problem:
        raise XlmineError(
            f"The wizards' windows cannot be drawn here ({problem}). Install that system library, or use the "
            "commands, which need no windows: see xlmine --help."
        ) from None
    app.start(file, output, in_place)
