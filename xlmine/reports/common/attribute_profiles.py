"""The Attribute Profiles sheet: how each input's states are shared out, overall and within each class."""

from collections.abc import Sequence

from xlmine.data.area import Area
from xlmine.prepare.distribution import Distribution
from xlmine.reports.common.findings import strongest_first
from xlmine.reports.common.trained import Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP
from xlmine.sheets.sheet import Sheet

ROLE = "Attribute Profiles"
_POPULATION = LEFT + 3


def build(trained: Trained) -> Sheet:
    classes = trained.model.classes
    groups = [f"{trained.model.target.name} = {c}" if len(classes) <= 4 else c for c in classes]
    profiles = strongest_first(trained, trained.profiles, lambda profile: profile.column.name)
    return sheet_of(ROLE, trained.title(ROLE), "class", groups, trained.colors, profiles)


def sheet_of(
    role: str, title: str, noun: str, groups: Sequence[str], colors: Sequence[str], profiles: Sequence[Distribution]
) -> Sheet:
    """`noun` is what each of the `groups` is: a class, or a cluster."""
    sizes = profiles[0].by_class.sum(axis=0)
    sentence = (
        f"Each block's bars add up to 100% in every column. Where a {noun}'s bars differ from the population's, that "
        f"attribute helps to tell the {noun} apart; the strongest come first."
    )
    sheet = layout.new_sheet(role, title, sentence, _POPULATION + min(len(groups), 6))
    colors = [theme.GREY, *colors]
    _header(sheet, ["Population", *groups], [sizes.sum(), *sizes], colors)

    row = TOP + 2
    for profile in profiles:
        shares = profile.shares()
        for index, state in enumerate(profile.labels):
            line = theme.PLAIN.but(bottom=theme.GREY if index == len(profile.labels) - 1 else theme.PALE, indent=1)
            sheet.put(row + index, LEFT, None, line)
            sheet.put(row + index, LEFT + 1, state, line.but(wrap=True, align="left"))
            sheet.put(row + index, LEFT + 2, profile.counts[index], line.but(format=theme.COUNT, align="right"))
            for offset, share in enumerate([profile.counts[index] / sizes.sum(), *shares[index]]):
                sheet.put(row + index, _POPULATION + offset, share, line.but(format=theme.PERCENT, align="right"))
            sheet.widen(LEFT + 1, min(layout.text_width(state) + 3, 42))
        name = theme.BAND.but(wrap=True, valign="top", align="left", indent=1, bottom=theme.GREY)
        sheet.merge(Area(row, LEFT, row + len(profile.labels) - 1, LEFT), profile.column.name, name)
        sheet.widen(LEFT, min(layout.text_width(profile.column.name, bold=True) + 3, 42))
        row += len(profile.labels)
    for offset, color in enumerate(colors):
        sheet.bars(Area(TOP + 2, _POPULATION + offset, row - 1, _POPULATION + offset), theme.bar(color))
    sheet.freeze = (TOP + 2, 0 if len(groups) <= 6 else LEFT + 2)
    sheet.landscape = len(groups) > 3
    return sheet


def _header(sheet: Sheet, groups: list[str], sizes: list[int], colors: list[str]) -> None:
    for offset, (title, align) in enumerate([("Attribute", "left"), ("State", "left"), ("Rows", "right")]):
        sheet.put(TOP, LEFT + offset, title, theme.HEADER.but(align=align, indent=1))
        sheet.put(TOP + 1, LEFT + offset, None, theme.BAND)
        sheet.widen(LEFT + offset, 12)
    for offset, (group, size, color) in enumerate(zip(groups, sizes, colors, strict=True)):
        sheet.put(TOP, _POPULATION + offset, group, theme.HEADER.but(align="center"))
        count = theme.BAND.but(format='#,##0" rows"', align="center", fill=theme.bar(color), bold=False)
        sheet.put(TOP + 1, _POPULATION + offset, size, count)
        sheet.widen(_POPULATION + offset, 22 if len(groups) <= 5 else 15)
