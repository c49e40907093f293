"""How long Cancel can take: for each task, the longest stretch without a point at which it can be cancelled.

python -m tests.benchmarks.cancel [--rows 20000] [--only classify]

The stretch is in processor time of the working thread, so a busy machine does not lengthen it. A library's fit runs on
another thread, which the working one leaves within a tenth of a second.
"""

import argparse
import tempfile
import time
from pathlib import Path

import xlmine
from workbooks.churn import make_churn
from xlmine import catalog, progress


def jobs():
    for task, target in (("classify", "class"), ("estimate", "total_spend")):
        for algorithm in catalog.LEARNERS[task]:
            yield f"{task} {algorithm}", task, {"target": target, "algorithm": algorithm}
    yield "compare", "compare", {"target": "class"}
    yield "prepare", "prepare", {"pca": "3"}
    yield "fill", "fill", {"target": "payment"}
    for task in ("explore", "cluster", "exceptions"):
        yield task, task, {}


def longest_silence(task, file, options):
    """Its seconds, and the report that came before it."""
    longest, last = (0.0, ""), (time.thread_time(), "Starting")

    def listen(doing, _):
        nonlocal longest, last
        longest = max(longest, (time.thread_time() - last[0], last[1]))
        last = time.thread_time(), doing

    with progress.watching(listen):
        xlmine.run(task, file, output=file.with_suffix(".xlsx"), **options)
        listen("Done", None)
    return longest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--only", nargs="*", default=[""], help="the jobs whose names start so")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        make_churn(given.rows, seed=0).to_csv(file := Path(folder) / "churn.csv", index=False)
        xlmine.run("classify", file, target="class")  # Loads the libraries, which a wizard does as it opens.
        for name, task, options in jobs():
            if name.startswith(tuple(given.only)):
                seconds, doing = longest_silence(task, file, options)
                print(f"{name:<28}{seconds:5.2f} s after: {doing}", flush=True)


if __name__ == "__main__":
    main()
