"""Processor time and peak memory of the Bayesian and matrix classifiers, as ratios to scikit-learn on the same rows.

python -m tests.benchmarks.model_speed [naive-bayes tan ...] [--scale 0.1]

Each side starts from the same DataFrame of churn rows, in a process of its own. The networks fit a million rows; the
others fit 100,000 and then score them. Where xlmine samples, scikit-learn gets a sample of the same size.
"""

import argparse
import multiprocessing
import resource
import time
import warnings

import xlmine
from workbooks.churn import make_churn
from xlmine.models.knn import KnnOptions
from xlmine.models.svm import KERNEL_ROWS

NETWORKS = ("naive-bayes", "tan", "k2")
RUNS = {
    **{name: (name, {}) for name in (*NETWORKS, "logistic", "svm", "knn", "neural-net")},
    "linear-svm": ("svm", {"kernel": "linear"}),
}
SAMPLED = {"svm": KERNEL_ROWS, "knn": KnnOptions().max_rows}


def peer(run, frame):
    from sklearn import naive_bayes, preprocessing
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC, LinearSVC

    numbers = list(frame.select_dtypes("number"))
    categories = [name for name in frame if name not in (*numbers, "class")]
    if run in NETWORKS:
        # The categories' own codes spare the peer an encoder, which would take longer than the fit.
        codes = preprocessing.FunctionTransformer(lambda part: part.apply(lambda column: column.cat.codes + 1))
        steps = preprocessing.KBinsDiscretizer(5, encode="ordinal", strategy="uniform"), codes
        model = naive_bayes.CategoricalNB()
    else:
        steps = preprocessing.StandardScaler(), preprocessing.OneHotEncoder(handle_unknown="ignore")
        model = {
            "logistic": LogisticRegression(max_iter=1000),
            "svm": CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
            "linear-svm": CalibratedClassifierCV(LinearSVC(), cv=3, ensemble=False),
            "knn": KNeighborsClassifier(),
            "neural-net": MLPClassifier(early_stopping=True, random_state=0),
        }[run]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), steps[0]), numbers),
        (steps[1], categories),
        sparse_threshold=float(run in ("logistic", "linear-svm")),
    )
    return make_pipeline(columns, model)


def measure(run, side, rows):
    """Seconds to fit, seconds to score, peak megabytes, and accuracy on fresh rows."""
    warnings.simplefilter("ignore")
    frame, fresh = make_churn(rows), make_churn(5_000, seed=1)
    algorithm, options = RUNS[run]
    if side == "xlmine":

        def fit(table):
            return xlmine.fit(table, "class", algorithm, **options)
    else:
        pipeline = peer(run, frame)

        def fit(table):
            table = table.iloc[: SAMPLED.get(run)]
            return pipeline.fit(table, table["class"].cat.codes)

    fit(frame.iloc[:200])
    start = time.process_time()
    model = fit(frame)
    fitted = time.process_time()
    model.predict_proba(frame)
    scored = time.process_time()
    truth = fresh["class"].astype(str) if side == "xlmine" else fresh["class"].cat.codes
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return fitted - start, scored - fitted, megabytes, (model.predict(fresh) == truth).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the usual rows to use")
    arguments = parser.parse_args()
    print("run               rows   fit s    peer  score s    peer  ratio    MB  right   peer")
    for run in arguments.runs:
        rows = int(arguments.scale * (1_000_000 if run in NETWORKS else 100_000))
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            ours, theirs = (pool.apply(measure, (run, side, rows)) for side in ("xlmine", "scikit-learn"))
        ratio = ours[0] / theirs[0] if run in NETWORKS else sum(ours[:2]) / sum(theirs[:2])
        print(
            f"{run:12}{rows:10,}{ours[0]:8.2f}{theirs[0]:8.2f}{ours[1]:9.2f}{theirs[1]:8.2f}{ratio:7.2f}"
            f"{ours[2]:6.0f}{ours[3]:7.1%}{theirs[3]:7.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
