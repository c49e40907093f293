"""Cluster: read a table, find groups of rows that are alike, and write their sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlmine import catalog, progress
from xlmine.data.selection import select_inputs
from xlmine.data.table import Reading
from xlmine.insight.check import check_inputs
from xlmine.reports.cluster.clustered import SHEETS, Clustered
from xlmine.reports.cluster.findings import cautions, descriptions, findings
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.training import again, announce, model_name, recipe, remarks
from xlmine.training.clustering import fit_clusters
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.models import Store, Stored

SUBJECT = "Clusters"
"""Stands where other models' default names have their target."""
_MOST_DESCRIBED = 12


@dataclass(frozen=True, kw_only=True)
class ClusterRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    algorithm: str = "k-means"
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()
    sheets: Sequence[str] | None = None
    """Roles from `SHEETS`; None for all."""
    name: str | None = None
    """A model of this name is replaced. None: `default_name`."""


def cluster(book: Workbook, request: ClusterRequest) -> Outcome:
    learner = catalog.learner(request.algorithm, "cluster")
    options = learner.options.of(request.options, learner.name)
    SHEETS.chosen_roles(learner.name, request.sheets)
    store, table = Store(book), read(book, request.source, request.reading)
    rows, excluded = select_inputs(table.frame, request.inputs, request.ignore)
    model = fit_clusters(learner, options, rows)
    progress.report("Checking the data")
    warnings = [*table.warnings, *(finding.message for finding in check_inputs(rows))]
    name = model_name(request.name, SUBJECT, model.algorithm)
    clustered = Clustered(name, model, learner, options, rows, table.address, excluded, warnings)
    warnings += [*cautions(clustered), *remarks(model)]

    changes = store.save(name, model, SHEETS.build(clustered, request.sheets), recipe(request, table, options))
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
    return announce(clustered, learner, lines, facts, changes.results)


def retrain(book: Workbook, stored: Stored) -> Outcome:
    """Find the clusters again as they were found, in the source as that now stands."""
    outcome = cluster(book, again(book, ClusterRequest, stored))
    renumbered = "The clusters are found afresh and numbered by size, so a number may now stand for another group."
    return replace(outcome, warnings=[renumbered, *outcome.warnings])
