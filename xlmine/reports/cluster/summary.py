"""A clustering's Summary sheet."""

from collections.abc import Mapping

from xlmine.data.area import Area
from xlmine.reports.cluster.clustered import Clustered
from xlmine.reports.cluster.findings import descriptions, findings
from xlmine.reports.common import summary_parts as parts
from xlmine.reports.common.sheet_set import SUMMARY
from xlmine.reports.prepare import of_model
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import LEFT, TOP
from xlmine.sheets.sheet import Rich, Sheet

_NOTE = theme.NOTE.but(size=10)


def build(clustered: Clustered, sisters: Mapping[str, str]) -> Sheet:
    """`sisters` gives the role of each other sheet written, and what it shows."""
    sentence = "Groups of rows that are alike, and what sets each apart. Use Score to label each row with its cluster."
    sheet = parts.new_summary(SUMMARY, clustered.title(SUMMARY), sentence)
    row = parts.sentences(sheet, TOP - 1, "Findings", findings(clustered))
    row = parts.warnings(sheet, row, clustered.warnings)
    row = _clusters(sheet, row, clustered)
    row = parts.links(sheet, row, sisters)
    rows = clustered.rows
    blanks = {name: int(rows.blank(index).sum()) for index, name in enumerate(rows.names)}
    lines = [(t.column.name, t.column.kind.capitalize(), blanks[t.column.name], t.separation) for t in clustered.traits]
    measure = "Separation is the share of the input's variation that lies between the clusters, and not within them."
    row = parts.inputs(sheet, of_model.section(sheet, row, clustered.model), lines, "Separation", theme.PERCENT)
    row = parts.left_out(sheet, layout.paragraph(sheet, row, measure, parts.LAST, _NOTE), clustered.excluded)
    facts = [("Source", clustered.address), ("Training rows", f"{len(clustered.rows):,}")]
    parts.finish(sheet, row, facts, clustered.model, clustered.learner, clustered.options)
    return sheet


def _clusters(sheet: Sheet, row: int, clustered: Clustered) -> int:
    """Each cluster's name and size on its colour, and its description beside them, a trait to a line."""
    row = layout.section(sheet, row, "The clusters")
    style = theme.PLAIN.but(align="left", indent=1, wrap=True, bottom=theme.GREY)
    for cluster, (label, traits) in enumerate(zip(clustered.model.labels, descriptions(clustered), strict=True)):
        size, silhouette = int(clustered.sizes[cluster]), clustered.separation.of_cluster(cluster)
        facts = f"\n{size:,} row{'s' * (size != 1)} ({size / len(clustered.rows):.1%})"
        facts += "" if silhouette is None else f"\nSilhouette {silhouette:z.2f}"
        name = Rich([(label, theme.PLAIN.but(bold=True)), (facts, theme.PLAIN)])
        sheet.put(row, LEFT, name, style.but(fill=theme.tint(clustered.colors[cluster], 0.3)))
        sheet.merge(Area(row, LEFT + 1, row, parts.LAST), "\n".join(traits), style)
        row += 1
    return row
