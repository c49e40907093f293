"""k-means on mixed inputs: numbers are standardised, and each category is a column of 0 and 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from xlmine import progress, saved
from xlmine.data.rows import Rows
from xlmine.errors import XlmineError, counted
from xlmine.models.contract import Learner, Loading, Part, Predictor
from xlmine.models.fitting import quietly
from xlmine.models.linear import check_weights
from xlmine.notices import Notice, Remedy, Severity
from xlmine.options import option
from xlmine.prepare.design import Design, OneHot, Scaled, fit_design
from xlmine.prepare.options import InputOptions
from xlmine.stats import silhouette

MAX_CLUSTERS = 100
_SEARCH_ROWS = 10_000
"""The restarts and the choice of k use at most this many rows. The best centres then settle on the whole table."""
_SEARCH_CELLS = 4_000_000
"""A wide table is searched on fewer rows: about this many matrix cells, over all the values of k together."""
_MOST_CELLS = 40_000_000
"""A table whose matrix is larger than this settles the centres on a sample."""
_MOST_WEIGHT = 100
_FEWER = Remedy("ask for fewer clusters", "k")


@dataclass(frozen=True, kw_only=True)
class KMeansOptions(InputOptions):
    k: int | None = option(
        None, "Clusters",
        "How many groups to make. Automatic takes the number whose groups stand apart best, by their silhouette.",
        low=2, high=MAX_CLUSTERS,
    )  # fmt: skip
    max_k: int = option(10, "Most clusters tried", "How far the search for the best number goes.", low=2, high=30)
    standardise: bool = option(
        True, "Standardise numbers",
        "Measures each number in standard deviations, so that income does not drown out age. Turn it off if all are "
        "in the same units.",
    )  # fmt: skip
    category_weight: float = option(
        1.0, "Weight of categories",
        "At 1, two rows in different categories are as far apart as two typical values of a number. Lower it to let "
        "the numbers decide.",
        low=0.01, high=_MOST_WEIGHT,
    )  # fmt: skip
    restarts: int = option(
        10, "Restarts", "How many random starts are tried. The tightest clusters are kept.", low=1, high=1_000
    )


@dataclass(frozen=True)
class TriedCount:
    k: int
    silhouette: float
    explained: float
    """The share of the rows' variation that lies between the clusters."""


@dataclass(frozen=True, eq=False)
class KMeans(Predictor):
    kind = "k-means"
    shows = frozenset({Part.CENTRES})

    design: Design
    category_weight: float
    centres: saved.Floats
    """Clusters x matrix columns, in the space of `points`."""
    trials: tuple[TriedCount, ...] = saved.unsaved(())
    """What the search for k tried."""
    remarks: tuple[Notice, ...] = saved.unsaved(())

    @cached_property
    def _weights(self) -> np.ndarray:
        terms = self.design.terms
        return np.repeat(
            [self.category_weight if isinstance(t, OneHot) else 1 for t in terms], [t.width for t in terms]
        )

    def points(self, rows: Rows) -> np.ndarray:
        """The rows in the space where distances are measured."""
        matrix = self.design.matrix(rows)
        matrix *= self._weights
        return matrix

    def predict(self, rows: Rows) -> np.ndarray:
        from_centres = np.empty((len(rows), len(self.centres)))
        for part, block in self.design.blocks(rows, 15 * self.design.width):
            progress.report("Assigning the rows", part.start / len(rows))
            block *= self._weights
            for index, centre in enumerate(self.centres):
                gaps = block - centre
                from_centres[part, index] = np.einsum("ij,ij->i", gaps, gaps)
        return np.sqrt(from_centres)

    def notes(self) -> list[Notice]:
        return [*self.design.notes(), *self.remarks]

    def size(self) -> str:
        return f"{len(self.centres)} clusters"

    def check(self, loading: Loading) -> None:
        self.design.check()
        check_weights(self.centres, None, self.design.width)
        fits = 2 <= len(self.centres) <= MAX_CLUSTERS and 0 <= self.category_weight <= _MOST_WEIGHT
        saved.require(fits and not loading.classes, "its clusters are malformed")


def fit(rows: Rows, options: KMeansOptions) -> KMeans:
    design = fit_design(rows)
    # A blank number counts as the mean. Being blank is no likeness.
    terms = (
        Scaled(t.centre, t.scale if options.standardise else 1.0, False) if isinstance(t, Scaled) else t
        for t in design.terms
    )
    space = KMeans(Design(tuple(terms), design.columns), options.category_weight, np.empty(0))
    width = max(space.design.width, 1)
    order = np.arange(len(rows))
    if len(rows) > silhouette.MOST_ROWS:
        order = np.random.default_rng(options.seed).permutation(order)
    points = space.points(rows.take(order[: max(_MOST_CELLS // width, silhouette.MOST_ROWS)]))
    affordable = _SEARCH_CELLS // width // (1 if options.k else options.max_k - 1)
    searched = points[: int(np.clip(affordable, silhouette.MOST_ROWS, _SEARCH_ROWS))]
    distinct = _distinct(searched)
    if distinct < (options.k or 2):
        searched, distinct = points, _distinct(points)
    _require_enough(len(rows), distinct, options.k)

    trials: tuple[TriedCount, ...] = ()
    if options.k:
        progress.report("Finding the clusters")
        found = k_means(searched, options.k, options.seed, n_init=options.restarts)
    else:
        found, trials = _search(searched, min(options.max_k, distinct, len(searched) - 1), options)
    if len(searched) < len(points):
        progress.report("Settling the clusters on all rows")
        found = k_means(points, found.n_clusters, options.seed, init=found.cluster_centers_, n_init=1, copy_x=False)
    largest_first = np.argsort(-np.bincount(found.labels_, minlength=found.n_clusters), kind="stable")
    remarks: tuple[Notice, ...] = ()
    if len(points) < len(rows):
        sentence = (
            f"The centres come from a random sample of {len(points):,} of the {len(rows):,} rows, to save memory."
        )
        remarks = (Notice("sampled", sentence, severity=Severity.NOTE),)
    return replace(space, centres=found.cluster_centers_[largest_first], trials=trials, remarks=remarks)


def k_means(points: np.ndarray, k: int, seed: int, **settings: Any) -> Any:
    """scikit-learn's fitted model."""
    from sklearn.cluster import KMeans as Library

    with quietly():
        return progress.interruptible(Library(k, random_state=seed, **settings).fit, points)


def _distinct(points: np.ndarray) -> int:
    """How many different rows there are, counting no further than is of use."""
    seen = set()
    for row in points:
        seen.add((row + 0.0).tobytes())
        if len(seen) > MAX_CLUSTERS:
            break
    return len(seen)


def require_rows(k: int, rows: int) -> None:
    if k > rows:
        raise XlmineError(
            f"There cannot be more clusters than rows: you asked for {k:,}, and the table has {counted(rows)}.",
            _FEWER,
        )


def _require_enough(rows: int, distinct: int, k: int | None) -> None:
    require_rows(k or 0, rows)
    if distinct < 2:
        raise XlmineError("All the rows are alike in these inputs, so there is nothing to cluster. Add inputs or rows.")
    if k and k > distinct:
        raise XlmineError(
            f"There cannot be more clusters than different rows: you asked for {k:,}, and in these inputs the table "
            f"has only {distinct:,}.",
            _FEWER,
            Remedy("add inputs", "inputs"),
        )
    if not k and rows < 3:
        raise XlmineError(
            "Choosing the number of clusters takes at least 3 rows.", Remedy("add rows, or give the number", "k")
        )


def _search(points: np.ndarray, most: int, options: KMeansOptions) -> tuple[Any, tuple[TriedCount, ...]]:
    """The clustering of best silhouette (the fewest clusters among equals), and all that were tried."""
    between, total = silhouette.distances(points[: silhouette.MOST_ROWS]), points.var(axis=0).sum() * len(points)
    fitted, trials = [], []
    for k in range(2, most + 1):
        progress.report(f"Trying {k} clusters", (k - 2) / (most - 1))
        fitted.append(k_means(points, k, options.seed, n_init=options.restarts))
        score = silhouette.silhouettes(between, fitted[-1].labels_[: len(between)]).mean()
        trials.append(TriedCount(k, float(score), float(1 - fitted[-1].inertia_ / total) if total else 0.0))
    return fitted[int(np.argmax([round(trial.silhouette, 9) for trial in trials]))], tuple(trials)


LEARNER = Learner(
    "k-means",
    "k-means",
    "Finds a few typical rows, the centres, and puts every row with the centre that it is most like.",
    KMeansOptions,
    fit,
    parts=KMeans.shows,
    spss="KM",
)
