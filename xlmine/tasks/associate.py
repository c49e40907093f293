"""Associate: find the items that tend to be in the same basket."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlmine import progress, saved
from xlmine.data.table import Reading, Table
from xlmine.errors import XlmineError
from xlmine.models.association.baskets import Baskets, from_columns, from_named_items
from xlmine.models.association.mining import Mined, Thresholds, mine
from xlmine.models.association.rules import Evidence
from xlmine.reports.associate import sheets
from xlmine.reports.associate.findings import findings, tally
from xlmine.tasks.outcome import Outcome
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store

_IN_FACTS = 20


@dataclass(frozen=True, kw_only=True)
class AssociateRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    transaction: str | None = None
    """The column that rows of one basket share. None: each row is a basket."""
    items: Sequence[str] = ()
    """Columns whose cells name items. None named: the columns are the items, as `inputs` and `ignore` choose."""
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of `Thresholds`."""


def associate(book: Workbook, request: AssociateRequest) -> Outcome:
    asked = Thresholds.of(request.options, "associate")
    table, baskets = gather(book, request)
    mined = mine(baskets, asked)
    warnings = [*table.warnings, *baskets.warnings, *mined.warnings]
    progress.report("Drawing the sheets")
    changes = Store(book).add(sheets.build(mined, table.address, warnings))
    book.apply(changes)
    lines = [tally(mined), *findings(mined), applied(mined)]
    return Outcome(lines, warnings, _facts(mined, table), changes.results)


def gather(book: Workbook, request: AssociateRequest) -> tuple[Table, Baskets]:
    """The table, and the baskets in it."""
    if request.items and (request.inputs is not None or request.ignore):
        raise XlmineError("--inputs and --ignore choose among yes/no columns, so they cannot go with --item.")
    named = [*filter(None, [request.transaction]), *request.items]
    # Order and item codes are labels, even where most of them look like numbers.
    reading = replace(request.reading, kinds={**request.reading.kinds, **dict.fromkeys(named, "categorical")})
    table = read(book, request.source, reading, wanted=named)
    progress.report("Filling the baskets")
    if request.items:
        return table, from_named_items(table.frame, request.items, request.transaction)
    return table, from_columns(table.frame, request.transaction, request.inputs, request.ignore)


def applied(mined: Mined) -> str:
    """The thresholds, in a sentence."""
    return "; ".join(f"{name}: {text}" for name, text in sheets.thresholds(mined).items()).capitalize() + "."


def _facts(mined: Mined, table: Table) -> saved.Json:
    best = mined.rules.take(slice(_IN_FACTS))
    columns = {
        "if": map(mined.names, best.ifs),
        "then": map(mined.names, best.thens),
        "baskets": best.counts.tolist(),
        "support": best.support.tolist(),
        "confidence": best.confidence.tolist(),
        "lift": best.lift.tolist(),
        "evidence": [Evidence(code).label for code in best.evidence],
    }
    return {
        "source": table.address,
        "baskets": len(mined.baskets),
        "items": len(mined.baskets.items),
        "excluded": mined.baskets.excluded,
        "support": mined.least / len(mined.baskets),
        "confidence": mined.confidence,
        "max_items": mined.max_items,
        "itemsets": len(mined.itemsets),
        "rules": len(mined.rules),
        "strong_rules": int(mined.rules.strong.sum()),
        "best_rules": [dict(zip(columns, rule, strict=True)) for rule in zip(*columns.values(), strict=True)],
    }
