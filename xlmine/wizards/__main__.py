"""What the ribbon starts: python -m xlmine.wizards KIND --excel ADDRESS"""

from argparse import ArgumentParser

from xlmine.excel.connect import attach
from xlmine.tasks.table import TASKS
from xlmine.wizards.app import run


def main(arguments: list[str] | None = None) -> None:
    parser = ArgumentParser("python -m xlmine.wizards", description="Open a wizard on a workbook that is in Excel.")
    parser.add_argument("kind", choices=[name for name, task in TASKS.items() if task.group])
    parser.add_argument("--excel", required=True, metavar="ADDRESS", help="the workbook, as the add-in names it")
    given = parser.parse_args(arguments)
    run(given.kind, attach(given.excel))


if __name__ == "__main__":
    main()
