"""Cluster: read a table, find groups of rows that are alike, and write their sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from xlmine import catalog, progress
from xlmine.data.rows import Rows
from xlmine.data.table import Reading
from xlmine.errors import XlmineError, counted, fold
from xlmine.insight.check import check_inputs
from xlmine.models.clusterer import Clusterer
from xlmine.models.model import Model
from xlmine.notices import Notice, Remedy
from xlmine.reports.cluster.clustered import Clustered
from xlmine.reports.cluster.findings import cautions, descriptions, findings
from xlmine.reports.sheet_table import CLUSTER
from xlmine.stats.information import contingency
from xlmine.tasks.training import TrainingOutcome, again, announce, free_name, recipe, remarks
from xlmine.training.clustering import fit_clusters
from xlmine.training.inputs import choose_inputs, default_reasons
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store, Stored
from xlmine.workbook.store.provenance import Provenance

SUBJECT = "Clusters"
"""Stands where other models' default names have their target."""
_MOST_DESCRIBED = 12
_MOST_OTHERS = 50
"""Of the columns that are left out, so many are described."""
_LONGEST_NAME = 60


@dataclass(frozen=True, kw_only=True)
class ClusterRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithm: str = "k-means"
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    sheets: Sequence[str] | None = None
    """Roles from `sheet_table.CLUSTER`, or "all". None: the usual ones."""
    name: str | None = None
    """A model of this name is replaced. None: `training.free_name`."""
    names: Sequence[str] = ()
    """One for each cluster, the largest first. An empty one leaves its cluster its number."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(" ".join(name.split()) or f"Cluster {number}" for number, name in enumerate(self.names, 1))

    def obstacles(self) -> list[Notice]:
        labels, k, problems = self.labels, str(self.options.get("k", "")), []
        if len(labels) == 1 or (labels and k.isdecimal() and int(k) != len(labels)):
            wanted = k if k.isdecimal() else "at least 2"
            problems.append(f"There are {wanted} clusters, and {counted(len(labels), 'name')}.")
        folded = [fold(label) for label in labels]
        for index, label in enumerate(labels):
            if folded[index] in folded[:index]:
                problems.append(f'Two clusters are named "{label}".')
            if len(label) > _LONGEST_NAME:
                problems.append(f'The name "{label[:20]}…" has more than {_LONGEST_NAME} characters.')
        remedy = Remedy("give each cluster one short name of its own", "names")
        return [Notice("cluster-names", problem, remedy) for problem in problems]


def cluster(book: Workbook, request: ClusterRequest, previous: Model | None = None) -> TrainingOutcome:
    """Given the `previous` version of the model, its clusters' names go to those that are most like them."""
    for obstacle in request.obstacles():
        raise XlmineError(obstacle)
    learner = catalog.learner(request.algorithm, "cluster")
    options = learner.options.of(request.options, learner.name)
    roles = CLUSTER.chosen(learner, request.sheets)
    store, table = Store(book), read(book, request.source, request.reading)
    rows, excluded, derived, kept = choose_inputs(table.frame, request.inputs, request.ignore)
    model = fit_clusters(learner, options, rows)
    if request.names:
        # The search comes first, so that names go to the very clusters that a run without them described.
        if len(model.labels) != len(request.names):
            options = learner.options.of({**request.options, "k": len(request.names)}, learner.name)
            model = fit_clusters(learner, options, rows)
        if previous:
            request = replace(request, names=_inherited(previous, table.frame[kept], model, rows))
        model = replace(model, labels=request.labels)
    progress.report("Checking the data")
    warnings = [*table.warnings, *(finding.message for finding in check_inputs(rows))]
    name = free_name(store, request.name, SUBJECT, model.algorithm, table, request.reading)
    others = _left_out(table.frame, list(excluded))
    clustered = Clustered(name, model, learner, options, rows, table.address, excluded, warnings, others, derived.notes)
    clustered = replace(clustered, warnings=[*warnings, *cautions(clustered), *remarks(model)])

    stored, provenance, sheets = derived.carried_by(model), Provenance(table), CLUSTER.build(clustered, roles)
    changes = store.save(
        name, stored, sheets, recipe(replace(request, sheets=roles), table, options), provenance=provenance
    )
    book.apply(changes)
    described = dict(zip(model.labels, ("; ".join(traits) + "." for traits in descriptions(clustered)), strict=True))
    sizes = dict(zip(model.labels, clustered.sizes.tolist(), strict=True))
    each = [f"{label} ({sizes[label] / len(rows):.0%} of rows). {described[label]}" for label in model.labels]
    facts = {
        "k": len(sizes),
        "clusters": sizes,
        "descriptions": described,
        "silhouette": clustered.separation.silhouette,
        "tried": {str(trial.k): trial.silhouette for trial in model.predictor.trials},
    }
    lines = [*findings(clustered), *each[:_MOST_DESCRIBED], "To label each row with its cluster, use Score."]
    outcome = announce(clustered, learner, lines, facts, changes.results)
    return TrainingOutcome(**vars(outcome), model=stored, provenance=provenance)


def retrain(book: Workbook, stored: Stored) -> TrainingOutcome:
    """Find the clusters again as they were found, in the source as that now stands."""
    request = again(book, ClusterRequest, stored)
    outcome = cluster(book, request, stored.model)
    if request.names:
        sentence = "The clusters are found afresh. Each name went to the one most like its old cluster: check them."
    else:
        sentence = "The clusters are found afresh and numbered by size, so a number may now stand for another group."
    return replace(outcome, warnings=[Notice("clusters-found-afresh", sentence), *outcome.warnings])


def _left_out(frame: pd.DataFrame, excluded: list[str]) -> Rows | None:
    """The columns that could have been inputs."""
    unfit = default_reasons(frame) if excluded else {}
    names = [name for name in excluded if name not in unfit][-_MOST_OTHERS:]
    return choose_inputs(frame, names)[0] if names else None


def _inherited(previous: Model, frame: pd.DataFrame, model: Clusterer, rows: Rows) -> list[str]:
    """The earlier names in the new clusters' order, paired so that as many rows as possible keep their name."""
    from scipy.optimize import linear_sum_assignment

    before = previous.decide(previous.answers(previous.read(frame)))
    shared = contingency(model.assign(rows), before, len(model.labels), len(previous.labels))
    return np.array(previous.labels)[linear_sum_assignment(shared, maximize=True)[1]].tolist()
