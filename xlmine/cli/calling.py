"""Running a command from Python: keywords become its flags, so the two can never differ."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from xlmine.cli import COMMANDS, application
from xlmine.cli.common import collecting
from xlmine.errors import XlmineError, find


def call(task: str, file: Path | str | None, options: Mapping[str, Any]) -> dict[str, Any]:
    task = find("command", task, COMMANDS)
    group: Any = typer.main.get_command(application(task))
    command = group.commands[task]
    flags = {
        flag.lstrip("-").replace("-", "_"): (flag, parameter)
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
        if flag.startswith("--")
    }
    arguments: list[str] = []
    for keyword, value in options.items():
        # Python keeps "from", "as" and "import" for itself, so they are written from_, as_ and import_.
        flag, parameter = flags[find("option", keyword.rstrip("_").replace("-", "_"), flags, f"for {task}")]
        arguments += _arguments(flag, parameter, value)
    if file is not None:
        arguments += ["--", str(file)]
    with collecting() as facts:
        try:
            command.main(arguments, standalone_mode=False)
        except typer.TyperException as mistake:
            raise XlmineError(mistake.format_message()) from None
    # As JSON would give them: plain text, lists and numbers.
    return dict(json.loads(json.dumps(facts)))


def _arguments(flag: str, parameter: Any, value: Any) -> Iterator[str]:
    if value is None:
        return
    if parameter.is_flag:
        if not isinstance(value, bool):
            raise XlmineError(f"{flag.lstrip('-').replace('-', '_')} is True or False, not {value!r}.")
        if value:
            yield flag
        elif flag in parameter.opts:
            yield from parameter.secondary_opts
    elif not parameter.multiple:
        yield f"{flag}={_text(value)}"
    elif flag == "--relabel" and isinstance(value, Mapping):
        yield f"{flag}={json.dumps(value)}"
    elif isinstance(value, Mapping):
        yield from (f"{flag}={name}={_text(each)}" for name, each in value.items())
    else:
        yield from (f"{flag}={each}" for each in (value if isinstance(value, list | tuple) else [value]))


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return json.dumps(value)
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "" if value is None else str(value)
