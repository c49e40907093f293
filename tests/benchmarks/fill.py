"""Fill's promise against what its guesses then get, and how Fill and Exceptions grow with ten times the rows.

python -m tests.benchmarks.fill [--seeds 10] [--rows 2000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import xlmine
from workbooks.table_tools import invoices, statement


def run(task, frame, folder, **options):
    """Its facts, and its processor time."""
    frame.to_csv(file := Path(folder) / "table.csv", index=False)
    started = time.process_time()
    facts = xlmine.run(task, file, output=file.with_suffix(".xlsx"), **options)
    return facts, time.process_time() - started


def promise(examples, seed, folder):
    """The accuracy promised, the guesses' mean confidence, and the accuracy delivered."""
    facts, _ = run("fill", statement(examples=examples, seed=seed), folder, target="Category")
    guessed = xlmine.read_table(facts["output"], "Filled")[examples:]
    right = guessed["Category"].astype(str) == statement(seed=seed)["Category"][examples:]
    return facts["accuracy"], guessed["Confidence"].mean(), right.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=2_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        means = {n: np.mean([promise(n, seed, folder) for seed in range(given.seeds)], axis=0) for n in (24, 48)}
        print(pd.DataFrame(means, ["promised", "confidence", "delivered"]).T.rename_axis("examples").round(3))
        tools = {
            "fill": lambda rows: run("fill", statement(rows, rows // 5), folder, target="Category"),
            "exceptions": lambda rows: run("exceptions", invoices(rows), folder),
        }
        for name, tool in tools.items():
            tool(400)  # Loads the libraries.
            few, many = (tool(rows)[1] for rows in (given.rows, 10 * given.rows))
            print(f"{name}: {few:.1f} s for {given.rows:,} rows, and {many / few:.1f} times that for ten times as many")


if __name__ == "__main__":
    main()
