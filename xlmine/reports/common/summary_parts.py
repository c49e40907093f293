"""The sections that every model's summary sheet has. Each takes a row, and returns the next free one."""

from collections.abc import Mapping, Sequence
from typing import Any

from xlmine.data.area import Area
from xlmine.errors import without_flags
from xlmine.models.contract import Learner
from xlmine.models.model import Model
from xlmine.options import Options
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, Field
from xlmine.sheets.sheet import Link, Sheet

LAST = LEFT + 4


def new_summary(role: str, title: str, sentence: str) -> Sheet:
    sheet = layout.new_sheet(role, title, sentence, LAST)
    sheet.widths |= {LEFT: 30} | dict.fromkeys(range(LEFT + 1, LAST + 1), 19)
    sheet.landscape = False
    return sheet


def sentences(sheet: Sheet, row: int, title: str, texts: Sequence[str], style: theme.Style = theme.BODY) -> int:
    if not texts:
        return row
    row = layout.section(sheet, row, title)
    for text in texts:
        row = layout.paragraph(sheet, row, text, LAST, style.but(align="left", indent=1))
    return row


def warnings(sheet: Sheet, row: int, texts: Sequence[str]) -> int:
    plain = [without_flags(text) for text in texts]
    return sentences(sheet, row, "Check before you rely on it", plain, theme.WARNING.but(bottom=theme.WHITE))


def pairs(sheet: Sheet, row: int, title: str, items: Sequence[tuple[Any, Any]]) -> int:
    """A label, and its explanation across the other columns."""
    if not items:
        return row
    row = layout.section(sheet, row, title)
    style = theme.BODY.but(align="left", indent=1, wrap=True)
    for label, value in items:
        sheet.put(row, LEFT, label, style.but(color=theme.BLUE, underline=True) if isinstance(label, Link) else style)
        sheet.merge(Area(row, LEFT + 1, row, LAST), value, style)
        row += 1
    return row


def links(sheet: Sheet, row: int, sheets: Mapping[str, str]) -> int:
    """`sheets` is role -> what it shows."""
    return pairs(sheet, row, "Sheets", [(Link(role, role), shows) for role, shows in sheets.items()])


def how_tested(sheet: Sheet, row: int, description: str, rows: int) -> int:
    """The heading of the test's results."""
    note = f"Measured on {description}. The stored model, and the sheets that describe it, use all {rows:,} rows."
    return layout.paragraph(sheet, layout.section(sheet, row, "How good it is"), note, LAST, theme.NOTE)


def inputs(sheet: Sheet, row: int, lines: Sequence[Sequence[Any]], header: str, number_format: str) -> int:
    """Each line is an input's name, kind, count of blanks, and the figure that `header` names."""
    names, kinds, blanks, figures = zip(*lines, strict=True)
    fields = [
        Field("Input", names, max_width=36),
        Field("Kind", kinds),
        Field("Blanks", blanks, theme.COUNT),
        Field(header, figures, number_format, theme.NAVY, None),
    ]
    return layout.table(sheet, layout.section(sheet, row, "Inputs used"), fields).next_row


def left_out(sheet: Sheet, row: int, excluded: Mapping[str, str]) -> int:
    return pairs(sheet, row, "Columns left out", list(excluded.items()))


def finish(
    sheet: Sheet, row: int, facts: Sequence[tuple[str, Any]], model: Model, learner: Learner, options: Options
) -> None:
    """The last section, on how the model was made."""
    algorithm = ", ".join(filter(None, [learner.label, model.predictor.size()]))
    sheet.one_page = settings(sheet, row, [*facts, ("Algorithm", algorithm)], options) < 90


def settings(sheet: Sheet, row: int, facts: Sequence[tuple[str, Any]], options: Options) -> int:
    """`facts`, then the algorithm's main options, any other that was changed, and the seed."""
    changed = options.changed()
    shown = [o for o in options.declared().values() if not o.group or o.name in changed or o.name == "seed"]
    return pairs(sheet, row, "How it was made", [*facts, *((o.label, _value(getattr(options, o.name))) for o in shown)])


def _value(value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return {None: "Automatic", True: "Yes", False: "No"}[value]
    if isinstance(value, Mapping):
        return "; ".join(f"{key} → {_value(item)}" for key, item in value.items())
    return ", ".join(str(_value(item)) for item in value) if isinstance(value, list | tuple) else value
