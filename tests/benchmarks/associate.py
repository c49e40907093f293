"""Associate against mlxtend's FP-growth, at the thresholds that Associate chooses for itself.

python -m tests.benchmarks.associate FILE [--sheet Associate] [--transaction "Order Number"] [--item Product]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

from tests.benchmarks.commands import compare
from tests.benchmarks.timing import timed
from xlmine.models.association.baskets import from_named_items
from xlmine.models.association.mining import mine
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.interface import Source
from xlmine.workbook.reading import read

SCRIPT = """
import sys, pandas
from mlxtend.frequent_patterns import association_rules, fpgrowth
path, sheet, header, order, item, support, confidence, max_items, out = sys.argv[1:]
lines = pandas.read_excel(path, sheet, header=int(header), engine="calamine")
table = lines.assign(held=True).drop_duplicates([order, item]).pivot(index=order, columns=item, values="held").notna()
itemsets = fpgrowth(table, float(support), use_colnames=True, max_len=int(max_items))
with pandas.ExcelWriter(out, engine="xlsxwriter") as book:
    itemsets.to_excel(book, sheet_name="Itemsets")
    association_rules(itemsets, len(table), min_threshold=float(confidence)).to_excel(book, sheet_name="Rules")
"""


def yes_no_table(frame, order, item):
    lists = frame.astype({item: object}).groupby(order, observed=True)[item].agg(list).tolist()
    encoder = TransactionEncoder()
    return pd.DataFrame(encoder.fit_transform(lists), columns=encoder.columns_)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sheet", default="Associate")
    parser.add_argument("--transaction", default="Order Number")
    parser.add_argument("--item", default="Product")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    table = read(FileWorkbook(given.file), Source(given.sheet))
    frame, order, item = table.frame, given.transaction, given.item

    ours, mined = timed(lambda: mine(from_named_items(frame, [item], order)), given.repeats)
    support, ready = (mined.least - 0.5) / len(mined.baskets), yes_no_table(frame, order, item)
    growth, itemsets = timed(
        lambda: fpgrowth(ready, support, use_colnames=True, max_len=mined.max_items), given.repeats
    )
    ruling, _ = timed(lambda: association_rules(itemsets, len(ready), min_threshold=mined.confidence), given.repeats)
    assert len(itemsets) == len(mined.itemsets)
    print(f"{len(mined.baskets):,} baskets, {len(itemsets):,} itemsets in at least {mined.least}; processor time")
    print(f"{'xlmine: rows to weighed rules':40}{ours.processor:8.3f} s")
    peers = {"fpgrowth on a ready table": growth.processor}
    peers["with association_rules"] = growth.processor + ruling.processor
    for name, seconds in peers.items():
        print(f"{'mlxtend: ' + name:40}{seconds:8.3f} s{seconds / ours.processor:7.1f} times as long")

    print("\nFrom the workbook to a workbook")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.xlsx"
        settings = table.area.top, order, item, support, mined.confidence, mined.max_items
        flags = "--sheet", given.sheet, "--transaction", order, "--item", item, "-o", out
        jobs = {
            "pandas, mlxtend, XlsxWriter": ["-c", SCRIPT, given.file, given.sheet, *settings, out.with_stem("peer")],
            "xlmine associate": ["-m", "xlmine", "associate", given.file, *flags],
        }
        compare(jobs, given.repeats)


if __name__ == "__main__":
    main()
