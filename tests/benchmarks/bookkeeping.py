"""What remembering a model's rows, table and sheets adds to a Classify, in processor time.

python -m tests.benchmarks.bookkeeping [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from workbooks.churn import make_churn
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store


def main(rows):
    spent = []

    def timed(*arguments, save=Store.save, **keywords):
        start = time.process_time()
        changes = save(*arguments, **keywords)
        spent.append(time.process_time() - start)
        return changes

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Store, "save", timed):
        make_churn(rows).to_csv(table := Path(folder) / "churn.csv", index=False)
        book = FileWorkbook(table)
        for label in ("first training", "training again"):
            start = time.process_time()
            classify(book, ClassifyRequest(target="class"))
            whole = time.process_time() - start
            print(f"{rows:,} rows, {label}: {spent[-1]:.2f} s of {whole:.2f} s ({spent[-1] / whole:.1%})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
