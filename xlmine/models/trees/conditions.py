"""What a row must satisfy to reach a node, with ranges merged, and the words for it."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass

from xlmine.data.columns import Column
from xlmine.models.trees.split import Split
from xlmine.models.trees.tree import Tree

EVERY_ROW = "All rows"


@dataclass(frozen=True)
class Condition:
    index: int
    column: Column
    blank: bool
    """Blanks and unseen categories satisfy it."""
    low: float = -math.inf
    high: float = math.inf
    """A number satisfies it when low < number <= high; none does when low >= high."""
    codes: frozenset[int] = frozenset()
    excluding: bool = False
    """A category satisfies it when it is in `codes` or, if `excluding`, when it is not."""

    def __and__(self, other: "Condition") -> "Condition":
        if self.excluding == other.excluding:
            codes = self.codes | other.codes if self.excluding else self.codes & other.codes
        else:
            codes = other.codes - self.codes if self.excluding else self.codes - other.codes
        low, high = max(self.low, other.low), min(self.high, other.high)
        excluding = self.excluding and other.excluding
        return Condition(self.index, self.column, self.blank and other.blank, low, high, codes, excluding)

    def levels(self) -> list[int]:
        """The category codes that satisfy it."""
        return sorted(set(range(len(self.column.levels))) - self.codes if self.excluding else self.codes)

    def text(self, blanks: bool = True, most: int | None = None) -> str:
        """In words. Without `blanks`, "or blank" goes unsaid; lists longer than `most` categories are cut short."""
        name = self.column.name
        if self.column.is_numeric:
            none, every = self.low >= self.high, self.low == -math.inf and self.high == math.inf
        else:
            count = len(self.column.levels) - len(self.codes) if self.excluding else len(self.codes)
            none, every = count == 0, count == len(self.column.levels)
        if none or every:
            return f"{name} is blank" if none else f"{name} is not blank"
        or_blank = " (or blank)" if blanks and self.blank else ""
        if self.column.is_numeric:
            return self._range() + or_blank
        labels, inside = self.column.levels, self.levels()
        if self.column.kind == "ordered" and count > 2 and inside[-1] - inside[0] == count - 1:
            return f"{name} is from {labels[inside[0]]} to {labels[inside[-1]]}{or_blank}"
        if count <= 3 or count <= len(labels) - count + 1:
            return f"{name} is {_either([labels[code] for code in inside], most)}{or_blank}"
        outside = [labels[code] for code in sorted(set(range(len(labels))) - set(inside))]
        return f"{name} is not {_either(['blank'] * (blanks and not self.blank) + outside, most)}"

    def _range(self) -> str:
        name, show = self.column.name, self.column.show
        if self.low == -math.inf:
            return f"{name} ≤ {show(self.high)}"
        if self.high == math.inf:
            return f"{name} > {show(self.low)}"
        return f"{show(self.low)} < {name} ≤ {show(self.high)}"


def branch_condition(tree: Tree, node: int) -> Condition:
    """What leads to a node from its parent."""
    parent = tree.parents[node]
    split = tree.splits[parent]
    assert split is not None
    return split_condition(split, int(node - tree.first_child[parent]), tree.columns[split.column])


def split_condition(split: Split, branch: int, column: Column) -> Condition:
    blank = branch == split.blank
    if split.groups:
        listed = [code for group in split.groups for code in group] if blank else split.groups[branch]
        return Condition(split.column, column, blank, codes=frozenset(listed), excluding=blank)
    edges = (-math.inf, *split.cuts, math.inf, math.inf)
    return Condition(split.column, column, blank, edges[branch], edges[branch + 1])


def conditions(tree: Tree, node: int) -> list[Condition]:
    """One condition per input tested on the way to a node, in the order first tested."""
    merged: dict[int, Condition] = {}
    for step in tree.path(node)[1:]:
        merged = _narrowed(merged, branch_condition(tree, step))
    return list(merged.values())


def leaf_conditions(tree: Tree) -> Iterator[tuple[int, list[Condition]]]:
    """Each leaf in reading order, with its `conditions`."""
    waiting: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while waiting:
        node, merged = waiting.pop()
        if tree.splits[node] is None:
            yield node, list(merged.values())
        waiting += [(child, _narrowed(merged, branch_condition(tree, child))) for child in tree.children(node)[::-1]]


def rule_text(merged: list[Condition], blanks: Container[int] = (), most: int | None = None) -> str:
    """The conditions as one phrase. "Or blank" is said only of the inputs whose positions are in `blanks`."""
    return " and ".join(condition.text(condition.index in blanks, most) for condition in merged) or EVERY_ROW


def _narrowed(merged: dict[int, Condition], condition: Condition) -> dict[int, Condition]:
    earlier = merged.get(condition.index)
    return merged | {condition.index: earlier & condition if earlier else condition}


def _either(labels: list[str], most: int | None) -> str:
    labels = [f'"{label}"' if ", " in label or " or " in label else label for label in labels]
    if most and len(labels) > most + 1:
        labels[most:] = [f"{len(labels) - most:,} others"]
    return " or ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))
