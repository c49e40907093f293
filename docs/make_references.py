"""Writes the two reference pages from the code's own declarations: python docs/make_references.py"""

from pathlib import Path

from typer.main import get_command

from xlmine import catalog
from xlmine.cli import application
from xlmine.options import Option

HERE = Path(__file__).resolve().parent
_MADE = "<!-- Written by docs/make_references.py. -->"


def _table(headers: list[str], rows: list[list[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def _options_table(options: list[Option]) -> str:
    def row(o: Option) -> list[str]:
        default = "" if o.default is None else str(o.default).lower()
        return [f"`{o.name}`", default, "text" if o.parse else o.allowed(), f"**{o.label}.** {o.help}"]

    return _table(["Option", "Default", "Takes", "Meaning"], [row(o) for o in options])


def options_page() -> str:
    parts = [
        f"# Options\n\n{_MADE}\n\nSet an option in the wizard, with `--set NAME=VALUE`, or as an argument of "
        "`xlmine.fit`. Where no default is given, it is chosen from the data or the feature is off.\n"
    ]
    for task, names in catalog.LEARNERS.items():
        learners = [catalog.learner(name, task) for name in names]
        declared = [list(learner.options.declared().values()) for learner in learners]
        common = [o for o in declared[0] if len(learners) > 1 and all(o in others for others in declared)]
        parts.append(f"## {task.capitalize()}\n")
        for learner, options in zip(learners, declared, strict=True):
            parts.append(f"### `{learner.name}`: {learner.label}\n\n{learner.description}\n")
            parts += [_options_table(own)] if (own := [o for o in options if o not in common]) else []
        parts += [f"### Every algorithm of {task.capitalize()}\n", _options_table(common)] if common else []
    return "\n".join(parts)


def commands_page() -> str:
    commands = get_command(application()).commands
    flags = {
        name: [[f"`{record[0]}`", record[1]] for record in _records(command, name)]
        for name, command in commands.items()
    }
    common = [flag for flag in flags["classify"] if flag in flags["explore"]]
    parts = [
        f"# Commands\n\n{_MADE}\n\nA command exits with 0 when it is done, and with 2 when it names a mistake that you "
        "can mend; it has then written nothing.\n\n## Commands that read a table\n\nThey all take these.\n",
        _table(["Argument", "Meaning"], common),
    ]
    for name, command in commands.items():
        reads = all(flag in flags[name] for flag in common)
        parts.append(f"## `xlmine {name}`\n\n{command.help}{' It reads a table.' * reads}\n")
        own = [flag for flag in flags[name] if not (reads and flag in common)]
        parts += [_table(["Argument", "Meaning"], own)] if own else []
    return "\n".join(parts)


def _records(command, name):
    context = command.context_class(command, info_name=name)
    return [record for parameter in command.params if (record := parameter.get_help_record(context))]


PAGES = {"options.md": options_page, "commands.md": commands_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (HERE / file).write_text(page(), encoding="utf-8")
