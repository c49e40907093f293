"""Exceptions: source, and the columns to check."""

from xlmine.tasks.exceptions import ExceptionsRequest, exceptions, reasons_to_skip
from xlmine.wizards.page import Flow
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.widgets import TextBox, caption, row
from xlmine.wizards.window import Wizard


class CheckedPage(ColumnsPage):
    def __init__(self, source: SourcePage) -> None:
        super().__init__(source, None, reasons_to_skip)
        self.title = "Choose the columns to check"
        self.intro = (
            "Each ticked column is judged by the others. The odd cells are listed, and your table stays as it is."
        )
        self.fields["top"] = "Cells to list"
        self.top = TextBox(prompt="The clearly odd ones", width=170)
        self.name_columns("ticked")
        self.layout().insertLayout(0, row(caption("&Cells to list", self.top), self.top, None))  # type: ignore[union-attr]


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard, "A table with one row for each case, whose cells are to be checked.")
    columns = CheckedPage(source)

    def request() -> ExceptionsRequest:
        return ExceptionsRequest(**columns.answers(), top=columns.top.text().strip() or None)

    return Flow([source, columns], exceptions, request, finish_from=source)
