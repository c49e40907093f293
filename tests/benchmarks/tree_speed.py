"""Training time against scikit-learn's tree on the churn table: depth 8, leaves of 100, unpruned, from the DataFrame.

python -m tests.benchmarks.tree_speed [--rows 100000,1000000] [--algorithms cart,c45] [--repeats 3]
"""

import argparse
import resource
import sys
from functools import partial

import xlmine
from tests.benchmarks.timing import timed
from workbooks.churn import make_churn


def ours(frame, algorithm):
    return xlmine.fit(frame, "class", algorithm, max_depth=8, min_leaf=100, prune=False).n_leaves


def scikit_learn(frame):
    """Categories go in as their codes, which is its quickest way: one-hot columns take longer."""
    from sklearn.tree import DecisionTreeClassifier

    coded = frame.assign(**{name: frame[name].cat.codes for name in frame.select_dtypes("category")})
    tree = DecisionTreeClassifier(max_depth=8, min_samples_leaf=100, random_state=0)
    return tree.fit(coded.drop(columns="class"), coded["class"]).get_n_leaves()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100000,1000000")
    parser.add_argument("--algorithms", default="cart,c45,c50,chaid")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    for rows in map(int, arguments.rows.split(",")):
        frame = make_churn(rows)
        results = {a: timed(partial(ours, frame, a), arguments.repeats) for a in arguments.algorithms.split(",")}
        peak = peak_megabytes()
        peer, peer_leaves = timed(partial(scikit_learn, frame), arguments.repeats)
        print(f"\n{rows:,} rows; peak memory of the process, table included: {peak:,.0f} MB")
        print(f"{'scikit-learn':14}{peer.clock:7.2f} s{peer_leaves:6} leaves")
        for algorithm, (seconds, leaves) in results.items():
            clock, processor = peer.clock / seconds.clock, peer.processor / seconds.processor
            ratios = f"{clock:6.1f} times as fast ({processor:.1f} in processor time)"
            print(f"{algorithm:14}{seconds.clock:7.2f} s{leaves:6} leaves{ratios}", flush=True)


if __name__ == "__main__":
    main()
