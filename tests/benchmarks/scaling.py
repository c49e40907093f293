"""How Estimate and Cluster grow with the rows of the churn table. Ten times the rows may take 15 times as long.

"Engine" is training and testing from the DataFrame; "task" also reads a CSV file and writes the workbook.

python -m tests.benchmarks.scaling [--rows 10000,100000] [--algorithms linear,cart,k-means] [--repeats 2]
"""

import argparse
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import xlmine
from tests.benchmarks.timing import timed
from workbooks.churn import make_churn
from xlmine import catalog
from xlmine.data.selection import select
from xlmine.tasks.cluster import ClusterRequest, cluster
from xlmine.tasks.estimate import EstimateRequest, estimate
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, validate
from xlmine.workbook.file.workbook import FileWorkbook

TARGET = "total_spend"


def engine(algorithm, frame, _):
    if algorithm == "k-means":
        return xlmine.fit(frame, algorithm=algorithm).predict(frame)
    learner, examples = catalog.learner(algorithm, "estimate"), select(frame, TARGET, numeric_target=True).examples
    trainer = Trainer(learner, learner.options())
    return validate(trainer, examples, Plan()).measures.model.rmse, trainer.fit(examples, keep=True)


def task(algorithm, _, path):
    book = FileWorkbook(path)
    if algorithm == "k-means":
        return cluster(book, ClusterRequest())
    return estimate(book, EstimateRequest(target=TARGET, algorithm=algorithm))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="10000,100000")
    parser.add_argument("--algorithms", default=",".join([*catalog.LEARNERS["estimate"], "k-means"]))
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--engine-only", action="store_true")
    given = parser.parse_args()
    sizes = [int(size) for size in given.rows.split(",")]
    with tempfile.TemporaryDirectory() as folder:
        warm_up, *tables = [(make_churn(size), Path(folder) / f"{size}.csv") for size in [300, *sizes]]
        for frame, path in [] if given.engine_only else [warm_up, *tables]:
            frame.to_csv(path, index=False)
        print(f"{'Processor seconds':26}" + "".join(f"{size:>12,}" for size in sizes) + "   Growth")
        for algorithm in given.algorithms.split(","):
            for work in (engine,) if given.engine_only else (engine, task):
                work(algorithm, *warm_up)
                seconds = [timed(partial(work, algorithm, *table), given.repeats)[0].processor for table in tables]
                growth = "".join(f"{later / earlier:8.1f}x" for earlier, later in pairwise(seconds))
                print(f"{algorithm:18}{work.__name__:8}" + "".join(f"{s:12.2f}" for s in seconds) + growth, flush=True)


if __name__ == "__main__":
    main()
