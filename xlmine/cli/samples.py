"""xlmine samples"""

from pathlib import Path
from typing import Annotated

import typer

from xlmine.cli.common import deliver, text


def samples(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The sample to copy. Without it, list them.")
    ] = None,
    folder: Annotated[Path, text("--to", "DIR", "Where the copy goes. Default: the current folder.")] = Path(),
    show: Annotated[bool, typer.Option("--open", help="Open the copy in your spreadsheet program.")] = False,
) -> None:
    """List the sample workbooks, or make a copy of one to try."""
    from xlmine.tasks.samples import SAMPLES, copy_sample

    if name is None and not show:
        lines = [f"{sample:10}{description}" for sample, description in SAMPLES.items()]
        listed = "\n".join([*lines, "", "Copy one here with: xlmine samples churn"])
        deliver({"output": None, "samples": SAMPLES}, lambda: typer.echo(listed))
        return
    copy = copy_sample(name, folder)
    deliver({"output": str(copy)}, lambda: typer.echo(f"Wrote {copy}"))
    if show:
        typer.launch(str(copy.resolve()))
