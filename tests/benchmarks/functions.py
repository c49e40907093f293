"""One worksheet-function call on a 10,000-row range, against 10,000 calls on a row each.

python -m tests.benchmarks.functions

It times the object that Excel calls, in CPU seconds. Excel's own cost for each call would widen the gap.
"""

import xlmine
from tests.benchmarks.timing import timed
from xlmine import bundled
from xlmine.excel.functions import Functions
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.store.cells import to_cells

ROWS = 10_000
CASES = [("cart", "predict"), ("naive-bayes", "probability"), ("logistic", "confidence")]


def compare(model, question, header, rows):
    served, stored = Functions(), [(cell,) for cell in to_cells(model.to_json())]

    def call(data, cells=None):
        return served.Answer(question, stored[0][0], cells, data, data, (header,), None)

    call(rows[:1], stored)
    whole, together = timed(lambda: call(rows), 3)
    single, apart = timed(lambda: [call((row,))[0] for row in rows])
    assert all(a[0] == b[0] or abs(a[0] - b[0]) < 1e-12 for a, b in zip(together, apart, strict=True))
    return whole.processor, single.processor


def main():
    path = bundled.folder("workbooks") / "churn.xlsx"
    file = ClosedFile(path)
    table = file.tables()[0]
    frame = xlmine.read_table(path, table.sheet)
    header, *body = (
        tuple(None if cell == "" else cell for cell in row) for row in file.cells(table.sheet, table.area).rows
    )
    rows = tuple(body[index % len(body)] for index in range(ROWS))
    print(f"{'model':12}{'function':13}{'inputs':>7}{'one range':>12}{'single calls':>14}{'ratio':>8}")
    for algorithm, question in CASES:
        model = xlmine.fit(frame, "Status", algorithm)
        whole, single = compare(model, question, header, rows)
        print(f"{algorithm:12}{question:13}{len(model.inputs):7}{whole:10.3f} s{single:12.1f} s{single / whole:8.0f}")


if __name__ == "__main__":
    main()
