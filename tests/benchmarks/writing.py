"""How fast a sheet of scores is grafted into a workbook, against XlsxWriter and against reading it back.

python -m tests.benchmarks.writing [ROWS]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.support.written import write_workbook
from xlmine import progress
from xlmine.sheets import layout, theme
from xlmine.sheets.sheet import Sheet
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store

PEER_ROWS = 100_000


def scores(rows):
    """The worst case: no probability repeats."""
    chance = np.random.default_rng(0).random(rows)
    rank = (-chance).argsort().argsort() + 1
    return [
        layout.Field("Row", np.arange(rows) + 2, "0"),
        layout.Field("Customer", [f"C{number:07}" for number in range(rows)]),
        layout.Field("Predicted", pd.Categorical.from_codes((chance > 0.5).astype(int), ["Stays", "Leaves"])),
        layout.Field("Confidence", np.maximum(chance, 1 - chance), theme.PERCENT),
        layout.Field("P(Stays)", 1 - chance, theme.PERCENT),
        layout.Field("P(Leaves)", chance, theme.PERCENT),
        layout.Field("Rank", rank, theme.COUNT),
        layout.Field("Decile", (rank - 1) * 10 // rows + 1, "0"),
    ]


def cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def graft(path, fields):
    sheet = Sheet("Scores")
    layout.data_table(sheet, 0, fields)
    book = FileWorkbook(path, in_place=True)
    book.apply(Store(book).add([sheet]))


def with_xlsxwriter(path, fields):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(zip(*(pd.Series(field.values).tolist() for field in fields), strict=True)):
            sheet.write_row(number, 0, row)


def main(rows):
    with tempfile.TemporaryDirectory() as folder:
        path, fields, reports = Path(folder) / "book.xlsx", scores(rows), []
        write_workbook([Sheet("Data")], path)
        with progress.watching(lambda *_: reports.append(time.process_time())):
            ours = cpu(lambda: graft(path, fields))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        print(f"{rows:,} rows: {ours:.2f} s of CPU, peak {peak:.2f} GB, progress every {np.diff(reports).max():.2f} s")
        again = cpu(lambda: graft(path, scores(10)))
        print(f"A small sheet into the resulting {path.stat().st_size / 2**20:.0f} MB file: {again:.2f} s")
        reading = cpu(
            lambda: CalamineWorkbook.from_path(path).get_sheet_by_name("Scores", load_merged_cells=False).to_python()
        )
        print(f"{ours / reading:.2f} times the time to read the sheet with python-calamine")
        peer = cpu(lambda: with_xlsxwriter(Path(folder) / "peer.xlsx", scores(PEER_ROWS))) * rows / PEER_ROWS
        print(f"{ours / peer:.2f} times XlsxWriter's time per row, measured on {PEER_ROWS:,} rows")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else PEER_ROWS)
