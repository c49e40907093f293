"""Everything that a clustering's sheets are drawn from."""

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
from xlmine.notices import Notice
from xlmine.reports.common.amounts import Amounts
from xlmine.sheets import theme
from xlmine.training.clustering import Separation, separation

LEFT_OUT = "(left out)"
"""Follows the name of a column that had no say in the clusters."""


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
    excluded: Mapping[str, Notice] = field(default_factory=dict)
    warnings: Sequence[Notice] = ()
    others: Rows | None = None
    """The same rows' columns that had no say in the clusters, such as an outcome, to describe them by."""
    notes: Sequence[Notice] = ()
    """What was done about derived columns."""

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.model.assign(self.rows)

    def examples(self, rows: Rows) -> Examples:
        """`rows` or `others`, with their clusters for classes."""
        return Examples(rows, Column("Cluster", "categorical", self.model.labels), self.clusters)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.clusters, minlength=len(self.model.labels))

    @cached_property
    def separation(self) -> Separation:
        return separation(self.model, self.rows, self.clusters, self.options.seed)

    @cached_property
    def traits(self) -> list[Traits]:
        return traits(self.rows, self.clusters, len(self.model.labels))

    @cached_property
    def other_traits(self) -> list[Traits]:
        return traits(self.others, self.clusters, len(self.model.labels)) if self.others else []

    @cached_property
    def amounts(self) -> dict[str, Amounts]:
        """For each column that is a number."""
        every = [*self.traits, *self.other_traits]
        return {each.column.name: Amounts.of(each.column, each.cells) for each in every if each.column.is_numeric}

    @property
    def colors(self) -> list[str]:
        return theme.class_colors(len(self.model.labels), 1)

    def title(self, role: str) -> str:
        return f"{role}: {self.name}"
