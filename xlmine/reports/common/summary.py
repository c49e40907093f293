"""The Summary of a model with a target.

Its first printed page is for a manager: the verdict, the key influencers, how good the model is, and the worst
warnings. The other warnings, and how the model was made, follow on a later page.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xlmine.notices import Notice
from xlmine.reports.common import key_influencers
from xlmine.reports.common import summary_parts as parts
from xlmine.reports.common.findings import model_verdict
from xlmine.reports.common.key_influencers import Influencer
from xlmine.reports.common.measure_table import explained
from xlmine.reports.common.sheet_set import SUMMARY
from xlmine.reports.common.trained import Learned
from xlmine.reports.common.verdict import Verdict
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP
from xlmine.sheets.render_page import fits_one_page
from xlmine.sheets.sheet import Sheet

_WIDTHS = dict(enumerate([28, 14, 22, 14, 22, 14], LEFT))
_LAST = max(_WIDTHS)
_LEAST_INFLUENCERS = 2


@dataclass(frozen=True)
class Content:
    """What the kind of target, classes or an amount, supplies."""

    purpose: str
    evidence: Sequence[str]
    """The sentences that back the verdict."""
    baseline: str
    """The header for always giving the same guess."""
    measures: Sequence[Sequence[Any]]
    """Lines for `explained`, with a figure for the model and one for the baseline."""
    facts: Sequence[tuple[str, Any]]
    """About the training rows."""
    details: Callable[[Sheet, int], int] = lambda _, row: row
    """Writes more of the test's results on the later page, from this row. Returns the next one."""


def build(trained: Learned[Any, Any, Any], sisters: Mapping[str, str], content: Content) -> Sheet:
    """`sisters` gives the role of each other sheet written, and what it shows."""
    verdict = model_verdict(trained)
    worst, others = parts.split_warnings(trained.warnings)
    found = key_influencers.influencers(trained, verdict)
    sheet, chart_row, row = _first_page(trained, content, verdict, found, worst)
    while len(found) > _LEAST_INFLUENCERS and not fits_one_page(sheet, row):
        found = found[:-1]
        sheet, chart_row, row = _first_page(trained, content, verdict, found, worst)

    row = parts.later_page(sheet, row, others)
    row = content.details(sheet, row)
    row = parts.links(sheet, row, sisters)
    row = _inputs(sheet, row, trained)
    row = parts.preparation(sheet, row, trained.model, trained.notes)
    row = parts.left_out(sheet, row, trained.excluded)
    facts = [("Source", trained.address), *content.facts]
    parts.finish(sheet, row, facts, trained.model, trained.trainer.learner, trained.trainer.options)
    if found:
        key_influencers.draw_chart(sheet, chart_row, _LAST, trained, found)
    return sheet


def _first_page(
    trained: Learned[Any, Any, Any],
    content: Content,
    verdict: Verdict,
    found: Sequence[Influencer],
    warnings: Sequence[Notice],
) -> tuple[Sheet, int, int]:
    """The sheet, the row for its chart, and the row after the page."""
    sheet = parts.new_summary(SUMMARY, trained.title(SUMMARY), content.purpose, _WIDTHS)
    row = parts.verdict(sheet, TOP, verdict.headline, [verdict.advice, *content.evidence], verdict.severity)
    chart_row, row = key_influencers.section(sheet, row, _LAST, trained, found)
    if trained.validation:
        note = f"Measured on {trained.validation.description}."
        if trained.validation.method != "test":
            note += f" {trained.test_reason or 'The rows were divided at random.'}"
        note += f" The stored model, and the sheets that describe it, use all {len(trained.examples):,} rows."
        row = layout.paragraph(sheet, layout.section(sheet, row, "How good it is"), note, _LAST, theme.SMALL_NOTE)
        row = explained(sheet, row, ["This model", content.baseline], content.measures, _LAST)
    return sheet, chart_row, parts.warnings(sheet, row, warnings)


def _inputs(sheet: Sheet, row: int, trained: Learned[Any, Any, Any]) -> int:
    rows, drivers = trained.examples.rows, trained.drivers
    lines = [
        (rows.names[index], rows.columns[index].kind.capitalize(), int(rows.blank(index).sum()), driver.share)
        for driver in drivers.ranked
        for index in driver.inputs
    ]
    row = parts.inputs(sheet, row, lines, "Strength", theme.PERCENT)
    note = f"Strength is {drivers.measure}."
    if any(len(driver.inputs) > 1 for driver in drivers.ranked):
        note += " Inputs that say nearly the same thing are shuffled together, and have one figure between them."
    return layout.paragraph(sheet, row, note, _LAST, theme.SMALL_NOTE)
