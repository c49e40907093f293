"""Whole commands on the churn table as an .xlsx, against a process that only reads its cells.

python -m tests.benchmarks.commands FOLDER [--rows 100000] [--repeats 3] [--no-script]
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import xlsxwriter

from workbooks.churn import make_churn

FLOOR = """
import sys, pandas, python_calamine
python_calamine.CalamineWorkbook.from_path(sys.argv[1]).get_sheet_by_index(0, load_merged_cells=False).to_python()
"""

SCRIPT = """
import sys, openpyxl, pandas
from sklearn import metrics, model_selection, tree
frame = pandas.read_excel(sys.argv[1])
x, y = pandas.get_dummies(frame.drop(columns="class")), frame["class"]
x_train, x_test, y_train, y_test = model_selection.train_test_split(x, y, test_size=0.3, stratify=y, random_state=0)
model = tree.DecisionTreeClassifier(max_depth=6, min_samples_leaf=100)
accuracy = metrics.accuracy_score(y_test, model.fit(x_train, y_train).predict(x_test))
book = openpyxl.load_workbook(sys.argv[1])
sheet = book.create_sheet("Tree")
for line in [accuracy, *tree.export_text(model.fit(x, y)).splitlines()]:
    sheet.append([line])
book.save(sys.argv[2])
"""


def churn_workbook(folder, rows):
    """With shared strings, as Excel saves it."""
    path = folder / f"churn-{rows}.xlsx"
    if not path.exists():
        frame = make_churn(rows)
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet("Customers")
            for index, name in enumerate(frame):
                sheet.write_column(0, index, [name, *frame[name].astype(object).where(frame[name].notna(), None)])
    return path


def run(arguments):
    """Seconds on the clock and of the processor, and peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def compare(jobs, repeats):
    """Each job's median time beside the first's. They take turns, so that all meet the same load."""
    rounds = [{name: run(arguments) for name, arguments in jobs.items()} for _ in range(repeats)]
    wall, used = ({name: statistics.median(each[name][at] for each in rounds) for name in jobs} for at in (0, 1))
    first = next(iter(jobs))
    for name in jobs:
        times = (f"{taken[name]:7.2f} s {taken[name] / taken[first]:5.2f}x" for taken in (wall, used))
        print("{:32} wall{}   processor{} {:7.2f} GB".format(name, *times, rounds[0][name][2]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-script", action="store_true")
    parser.add_argument("--only-make", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.only_make:
        churn_workbook(given.folder, given.rows)
        return
    # In a process of its own, because a child's peak memory starts from its parent's.
    run(["-m", "tests.benchmarks.commands", given.folder, "--rows", given.rows, "--only-make"])
    book, model, out = churn_workbook(given.folder, given.rows), given.folder / "model.xlsx", given.folder / "out.xlsx"
    jobs = {
        "floor": ["-c", FLOOR, book],
        "classify": ["-m", "xlmine", "classify", book, "--target", "class", "-o", model],
        "explore": ["-m", "xlmine", "explore", book, "-o", out],
        "prepare": ["-m", "xlmine", "prepare", book, "--blanks", "median", "--normalise", "z-score", "-o", out],
        "score": ["-m", "xlmine", "score", model, "-o", out],
    }
    if not given.no_script:
        jobs["pandas, scikit-learn, openpyxl"] = ["-c", SCRIPT, book, out]
    compare(jobs, given.repeats)
    compare({"import typer": ["-c", "import typer"], "xlmine --help": ["-m", "xlmine", "--help"]}, 15)


if __name__ == "__main__":
    main()
