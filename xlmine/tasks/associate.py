"""Associate: find the items that tend to be in the same basket."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from xlmine import progress, saved
from xlmine.data.table import Reading, Table
from xlmine.errors import XlmineError, find, fold
from xlmine.models.association.baskets import Baskets, from_columns, from_named_items
from xlmine.models.association.layouts import ORDER_NAMES, item_columns, likely_columns
from xlmine.models.association.mining import Mined, Thresholds, mine
from xlmine.models.association.rules import Evidence, Rules
from xlmine.models.association.selling import Bundles, next_items, offers, rank_bundles
from xlmine.notices import Notice, Remedy, Severity
from xlmine.reports.associate import sheets
from xlmine.reports.associate.findings import findings, recommendation, tally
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
    """Columns whose cells name items. None named: the yes/no columns are the items, or else one is looked for."""
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    price: str | None = None
    """The column of what each row's item cost. With it, bundles are ranked by value."""
    quantity: str | None = None
    """The column that the price is multiplied by."""
    basket: Sequence[str] = ()
    """Items for which to recommend the next ones."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of `Thresholds`."""

    def obstacles(self) -> list[Notice]:
        found = []
        if self.items and (self.inputs is not None or self.ignore):
            said = "A choice among yes/no columns cannot go with columns that name the items."
            remedies = Remedy("drop the choice", "ignore" if self.ignore else "inputs"), Remedy("name none", "items")
            found.append(Notice("items-and-inputs", said, *remedies, severity=Severity.SERIOUS))
        if self.price and (len(self.items) > 1 or self.inputs is not None or self.ignore):
            found.append(_PRICE_NEEDS_ROWS)
        return found


_PRICE_NEEDS_ROWS = Notice(
    "price-needs-rows",
    "A price needs a table with a row for each item of an order.",
    Remedy("name one column of items", "items"),
    Remedy("do without the price", "price"),
    severity=Severity.SERIOUS,
)


def associate(book: Workbook, request: AssociateRequest) -> Outcome:
    asked = Thresholds.of(request.options, "associate")
    table, baskets = gather(book, request)
    basket = _find_items(request.basket, baskets.items)
    mined = mine(baskets, asked)
    bundles = None if baskets.spent is None else rank_bundles(mined.itemsets, baskets.spent)
    warnings = [*table.warnings, *baskets.warnings, *mined.warnings]
    progress.report("Drawing the sheets")
    changes = Store(book).add(sheets.build(mined, bundles, basket, table.address, warnings))
    book.apply(changes)
    lines, facts = [tally(mined), *findings(mined, bundles), applied(mined)], _facts(mined, bundles, table)
    if basket:
        offered = offers(mined.rules)
        chosen = offered.take(next_items(offered, basket))
        lines.append(recommendation(mined, basket, chosen))
        facts["next_items"] = [{"item": rule["then"][0], **rule} for rule in _listed(mined, chosen)]
    return Outcome(lines, warnings, facts, changes.results)


def gather(book: Workbook, request: AssociateRequest) -> tuple[Table, Baskets]:
    """The table, and the baskets in it."""
    for obstacle in request.obstacles():
        raise XlmineError(obstacle)
    named = [*filter(None, [request.transaction]), *request.items]
    # Order and item codes are labels, even where most of them look like numbers.
    reading = replace(request.reading, kinds={**request.reading.kinds, **dict.fromkeys(named, "categorical")})
    table = read(book, request.source, reading, wanted=named)
    progress.report("Filling the baskets")
    if request.items:
        return table, from_named_items(table.frame, request.items, request.transaction, request.price, request.quantity)
    if order_lines := _as_order_lines(table.frame, request):
        return gather(book, order_lines)
    if request.price:
        raise XlmineError(_PRICE_NEEDS_ROWS)
    return table, from_columns(table.frame, request.transaction, request.inputs, request.ignore)


def _as_order_lines(frame: pd.DataFrame, request: AssociateRequest) -> AssociateRequest | None:
    """The request with its order and item columns filled in, if the table plainly has a row for each item."""
    if request.inputs is not None or request.ignore or (len(item_columns(frame)) > 1 and not request.price):
        return None
    order = request.transaction and find("column", request.transaction, frame.columns)
    likely = likely_columns(frame, order)
    if likely and (order or ORDER_NAMES.search(likely[0])):
        return replace(request, transaction=likely[0], items=[likely[1]])
    return None


def _find_items(wanted: Sequence[str], items: list[str]) -> list[int]:
    """Their positions. A text that is no item may list several, with commas."""
    known = set(map(fold, items))
    names = [name for text in wanted for name in ([text] if fold(text) in known else text.split(","))]
    return list(dict.fromkeys(items.index(find("item", name.strip(), items)) for name in names))


def applied(mined: Mined) -> str:
    """The thresholds, in a sentence."""
    return "; ".join(f"{name}: {text}" for name, text in sheets.thresholds(mined).items()).capitalize() + "."


def _listed(mined: Mined, best: Rules) -> list[saved.Json]:
    columns = {
        "if": map(mined.names, best.ifs),
        "then": map(mined.names, best.thens),
        "baskets": best.counts.tolist(),
        "support": best.support.tolist(),
        "confidence": best.confidence.tolist(),
        "lift": best.lift.tolist(),
        "evidence": [Evidence(code).label for code in best.evidence],
    }
    return [dict(zip(columns, rule, strict=True)) for rule in zip(*columns.values(), strict=True)]


def _facts(mined: Mined, bundles: Bundles | None, table: Table) -> saved.Json:
    facts = {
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
        "best_rules": _listed(mined, mined.rules.take(slice(_IN_FACTS))),
    }
    if bundles:
        facts["bundles"] = [
            {"items": mined.names(itemset), "baskets": int(mined.itemsets.counts[itemset]), "value": float(total)}
            for itemset, total in zip(bundles.sets[:_IN_FACTS], bundles.totals, strict=False)
        ]
    return facts
