"""A tree together with the words and colours for its nodes, whether it predicts a class or a number."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from xlmine.data.rows import Examples
from xlmine.models.classifier import Classifier
from xlmine.models.contract import Predictor
from xlmine.models.trees.conditions import EVERY_ROW, branch_condition, conditions, occurring_values
from xlmine.models.trees.ensemble import TreeEnsemble
from xlmine.models.trees.tree import Tree
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.trained import Learned, Trained
from xlmine.sheets import layout, theme
from xlmine.sheets.layout import Field
from xlmine.stats.information import shares

_COUNTED_CLASSES = 4
"""With more classes than this, a table has no column for each."""


def first_tree(predictor: Predictor) -> Tree:
    tree = predictor.trees[0] if isinstance(predictor, TreeEnsemble) else predictor
    assert isinstance(tree, Tree)
    return tree


def is_single(predictor: Predictor) -> bool:
    return isinstance(predictor, Tree)


@dataclass(frozen=True, eq=False)
class TreeView(ABC):
    name: str
    """The model's name."""
    predictor: Predictor
    examples: Examples
    """The training rows, as the tree sees them."""

    @cached_property
    def tree(self) -> Tree:
        return first_tree(self.predictor)

    @cached_property
    def blank_inputs(self) -> set[int]:
        """The inputs that had blanks in training: only of those is "or blank" worth saying."""
        return {index for index in range(len(self.tree.columns)) if self.examples.rows.blank(index).any()}

    @cached_property
    def occurring(self) -> dict[int, np.ndarray]:
        return occurring_values(self.tree, self.examples.rows)

    @cached_property
    def leaf_counts(self) -> np.ndarray:
        return self.tree.summed_up((self.tree.widths == 0).astype(int))

    @cached_property
    def numbers(self) -> np.ndarray:
        """The number of each node's first leaf, counting from 1 in reading order."""
        order = np.fromiter(self.tree.walk(), int)
        leaf, numbers = self.tree.widths[order] == 0, np.zeros(len(order), int)
        numbers[order] = np.cumsum(leaf) - leaf + 1
        return numbers

    @property
    def leaf_noun(self) -> str:
        return "Rule" if is_single(self.predictor) else "Leaf"

    def question(self, node: int, most: int | None = None, name_width: float = math.inf) -> str:
        """What leads to a node from its parent. It names no category that an earlier split has sent elsewhere."""
        if node == 0:
            return EVERY_ROW
        condition = branch_condition(self.tree, node)
        merged = next(c for c in conditions(self.tree, node) if c.index == condition.index)
        shown = condition if condition.column.is_numeric else merged
        shown = replace(shown, column=replace(shown.column, name=layout.shorten(shown.column.name, name_width)))
        return shown.text(merged.blank and condition.index in self.blank_inputs, most, self.occurring.get(shown.index))

    @abstractmethod
    def explanation(self) -> str:
        """What a box's figure and bar show."""

    @abstractmethod
    def legend(self) -> list[tuple[str, str]]:
        """Labels and their colours."""

    @abstractmethod
    def figure(self, node: int) -> tuple[str, str]:
        """The one figure in a node's box: with its label, and without."""

    @abstractmethod
    def bar(self, node: int) -> list[tuple[float, str]]:
        """Shares that sum to 1, and their colours."""

    @abstractmethod
    def shade(self, node: int) -> str:
        """The colour behind a node's condition."""

    @abstractmethod
    def verdict(self, node: int) -> str:
        """What a leaf predicts."""

    @abstractmethod
    def node_fields(self, nodes: np.ndarray) -> list[Field]:
        """A few columns of numbers about any nodes."""


@dataclass(frozen=True, eq=False)
class ClassView(TreeView):
    model: Classifier
    colors: list[str]

    @classmethod
    def of(cls, trained: Trained) -> "ClassView":
        return cls(trained.name, trained.model.predictor, trained.prepared, trained.model, trained.colors)

    @cached_property
    def mix(self) -> np.ndarray:
        return shares(self.tree.totals)

    @cached_property
    def probabilities(self) -> np.ndarray:
        calibration = self.model.calibration if is_single(self.predictor) else None
        return calibration.apply(self.tree.values) if calibration else self.tree.values

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.model.decide(self.probabilities)

    @property
    def two_classes(self) -> bool:
        return len(self.model.classes) == 2

    @property
    def positive_label(self) -> str:
        return self.model.classes[self.model.positive]

    @cached_property
    def order(self) -> list[int]:
        """The classes, with that of interest first when there are two."""
        return sorted(range(len(self.colors)), key=lambda code: self.two_classes and code != self.model.positive)

    def explanation(self) -> str:
        featured = self.positive_label if self.two_classes else "its largest class"
        said = f"The bar shows its mix of classes; the percentage and the shading show its share of {featured}."
        if self.model.pipeline.class_weights is not None:
            said += " The counts and shares are of the balanced training rows."
        return said

    def legend(self) -> list[tuple[str, str]]:
        return [(self.model.classes[code], self.colors[code]) for code in self.order]

    def figure(self, node: int) -> tuple[str, str]:
        code = self._featured(node)
        share = f"{self.mix[node, code]:.{int(self.two_classes)}%}"
        return f"{share} {self.model.classes[code]}", share

    def bar(self, node: int) -> list[tuple[float, str]]:
        return [(self.mix[node, code], self.colors[code]) for code in self.order]

    def shade(self, node: int) -> str:
        code = self._featured(node)
        strength = self.mix[node, code] / (self._richest if self.two_classes else 1.6)
        return theme.tint(self.colors[code], round(strength * 10) * 0.05 + 0.03)

    def verdict(self, node: int) -> str:
        return self.model.classes[self.predicted[node]]

    def node_fields(self, nodes: np.ndarray) -> list[Field]:
        if self.two_classes:
            share = Field(
                f"Share {layout.shorten(self.positive_label, 18)}", self.mix[nodes, self.model.positive], theme.PERCENT
            )
        else:
            share = Field("Largest share", self.mix[nodes].max(axis=1), theme.PERCENT)
        return [share, *self.count_fields(nodes)]

    def count_fields(self, nodes: np.ndarray) -> list[Field]:
        return [
            Field(
                layout.shorten(label, 18),
                self.tree.totals[nodes, code],
                theme.COUNT,
                color=self.colors[code],
                max_width=20,
            )
            for code, label in enumerate(self.model.classes)
            if len(self.model.classes) <= _COUNTED_CLASSES
        ]

    @cached_property
    def _richest(self) -> float:
        return float(self.mix[:, self.model.positive].max()) or 1.0

    def _featured(self, node: int) -> int:
        return self.model.positive if self.two_classes else int(self.mix[node].argmax())


@dataclass(frozen=True, eq=False)
class AmountView(TreeView):
    """A regression tree."""

    @cached_property
    def means(self) -> np.ndarray:
        return self.tree.totals[:, 0] / self.tree.sizes

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts.of(self.examples.target, self.examples.y)

    def explanation(self) -> str:
        return f"The bar is its average {self.examples.target.name}, from the lowest in the tree to the highest."

    def legend(self) -> list[tuple[str, str]]:
        return []

    def figure(self, node: int) -> tuple[str, str]:
        return f"average {self.amounts.text(self.means[node])}", self.amounts.text(self.means[node])

    def bar(self, node: int) -> list[tuple[float, str]]:
        share = 0.04 + 0.96 * self._standing[node]
        return [(share, theme.BLUE), (1 - share, theme.RULE)]

    def shade(self, node: int) -> str:
        return theme.tint(theme.BLUE, round(self._standing[node] * 10) * 0.03 + 0.03)

    def verdict(self, node: int) -> str:
        return self.amounts.text(self.tree.values[node, 0])

    def node_fields(self, nodes: np.ndarray) -> list[Field]:
        return [Field("Average", self.means[nodes], self.amounts.format)]

    @cached_property
    def _standing(self) -> np.ndarray:
        return (self.means - self.means.min()) / (np.ptp(self.means) or 1.0)


def view_of(trained: Learned[Any, Any, Any]) -> ClassView | AmountView:
    if isinstance(trained, Trained):
        return ClassView.of(trained)
    return AmountView(trained.name, trained.model.predictor, trained.prepared)
