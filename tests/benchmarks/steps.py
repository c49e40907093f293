"""Fitting and replaying preparation steps on the churn table, against the same steps in scikit-learn.

python -m tests.benchmarks.steps [--rows 100000,1000000]
"""

import argparse
from functools import partial

from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.benchmarks.timing import timed
from workbooks.churn import make_churn
from xlmine.data.selection import select_inputs
from xlmine.prepare.options import InputOptions
from xlmine.prepare.pipeline import fit_steps

CASES = {
    "median, z-score": ({"blanks": "median", "normalise": "z-score"}, []),
    "median, 3 components": ({"blanks": "median", "pca": 3}, [PCA(3)]),
}


def ours(numbers, options):
    rows = select_inputs(numbers, list(numbers))[0]
    return fit_steps(rows, InputOptions(**options))[0].apply(rows)


def scikit_learn(numbers, last):
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), *last)
    return peer.fit(numbers).transform(numbers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100000,1000000")
    for size in map(int, parser.parse_args().rows.split(",")):
        numbers = make_churn(size).select_dtypes("number")
        for name, (options, last) in CASES.items():
            own = timed(partial(ours, numbers, options), 2)[0].processor
            peer = timed(partial(scikit_learn, numbers, last), 2)[0].processor
            print(f"{size:>9,} rows, {name}: {own:.2f} s, scikit-learn {peer:.2f} s, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
