"""Promised against delivered: the figure that the default test reports, and what the model then gets on new rows.

python -m tests.benchmarks.promises [--seeds 10] [--rows 3000] [--runs classify:cart estimate:linear] [--tables trend]

"random" is what a test that ignored groups, copies and time would have promised.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from tests.training.futures import TABLES
from xlmine import catalog, learning
from xlmine.training.validation import Plan, validate


def measure(table, task, algorithm, rows, seed):
    amount, learner = task == "estimate", catalog.learner(algorithm, task)
    past, future = table(np.random.default_rng(seed), rows, amount)
    figures = {}
    for name, choice in (("random", "none"), ("promised", None)):
        data = learning.training_data(
            past, "y", numeric_target=amount, positive=None if amount else "Yes", group=choice, time=choice
        )
        trainer = data.trainer(learner, learner.options(seed=seed))
        if choice or data.test_reason:
            measures = validate(trainer, data.examples, Plan()).measures
        figures[name] = measures.model.r_squared if amount else measures.auc
    model = data.selection.derived.carried_by(trainer.fit(data.examples, keep=True))
    if amount:
        delivered = r2_score(future["y"], model.predict(future))
    else:
        delivered = roc_auc_score(future["y"], model.predict_proba(future)["Yes"])
    return figures | {"delivered": delivered, "gap": figures["promised"] - delivered, "special": bool(data.test_reason)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--runs", nargs="+", default=["classify:cart", "estimate:linear"], metavar="TASK:ALGORITHM")
    parser.add_argument("--tables", nargs="+", default=[table.__name__ for table in TABLES])
    given = parser.parse_args()
    for run in given.runs:
        results = {}
        for table in (table for table in TABLES if table.__name__ in given.tables):
            each = pd.DataFrame(measure(table, *run.split(":"), given.rows, seed) for seed in range(given.seeds))
            results[table.__name__] = {**each.mean(), "gap's error": each["gap"].sem()}
        print(f"\n{run}\n{pd.DataFrame(results).T.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
