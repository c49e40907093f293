"""Everything that a clustering's sheets are drawn from, and which sheets it gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from xlmine.data.columns import Column
from xlmine.data.rows import Examples, Rows
from xlmine.insight.traits import Traits, traits
from xlmine.models.clusterer import Clusterer
from xlmine.models.contract import Learner
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.sheet_set import OF_STEPS, Report, SheetSet
from xlmine.sheets import theme
from xlmine.training.clustering import Separation, separation

SHEETS = SheetSet(
    "cluster.summary",
    {
        "Cluster Centres": Report("cluster.centres", "Each cluster's typical values, side by side"),
        "Cluster Profiles": Report("cluster.profiles", "How each input's states are shared out within each cluster"),
        "Cluster Map": Report("cluster.map", "The rows and their clusters in two dimensions"),
        **OF_STEPS,
        "Number of Clusters": Report("cluster.number", "How well each number of clusters separates the rows"),
    },
)


@dataclass(frozen=True, eq=False)
class Clustered:
    name: str
    """The model's name in the workbook."""
    model: Clusterer
    learner: Learner
    options: Any
    rows: Rows
    address: str = ""
    """Where the rows came from."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.model.assign(self.rows)

    @property
    def examples(self) -> Examples:
        """The rows, with their clusters for classes."""
        return Examples(self.rows, Column("Cluster", "categorical", self.model.labels), self.clusters)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.examples.class_counts()

    @cached_property
    def separation(self) -> Separation:
        return separation(self.model, self.rows, self.clusters, self.options.seed)

    @cached_property
    def traits(self) -> list[Traits]:
        return traits(self.rows, self.clusters, len(self.model.labels))

    @cached_property
    def amounts(self) -> dict[str, Amounts]:
        """For each input that is a number."""
        pairs = zip(self.rows.columns, self.rows.values, strict=True)
        return {column.name: Amounts.of(column, values) for column, values in pairs if column.is_numeric}

    @property
    def colors(self) -> list[str]:
        return theme.class_colors(len(self.model.labels), 1)

    def title(self, role: str) -> str:
        return f"{role}: {self.name}"
