"""Sending many rows down one or many trees at once, a level at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlmine.data.rows import Rows
from xlmine.models.trees.split import Split

_JOURNEYS = 1 << 15
"""How many rows x trees travel together: few enough to stay in the processor's cache."""
_DENSE = 1 << 22
"""Up to this many splits x categories, a branch is looked up in a table; beyond, it is searched for."""


class Router:
    """Trees as flat arrays. Their nodes are numbered on from one tree to the next."""

    def __init__(self, trees: Sequence[Sequence[Split | None]]) -> None:
        nodes = [split for splits in trees for split in splits]
        sizes = [len(splits) for splits in trees]
        widths = np.array([split.width if split else 0 for split in nodes])
        column = np.array([split.column if split else -1 for split in nodes])
        self.roots = np.cumsum(sizes) - sizes
        self.used = np.unique(column[widths > 0])
        """The inputs that any split tests."""

        # The other arrays have an item per node.
        self.inner = widths > 0
        self.first_child = np.cumsum(widths) - widths + np.repeat(np.arange(len(trees)), sizes) + 1
        self.slot = np.searchsorted(self.used, column)
        """Its input's position in `used`."""
        self.blank = np.array([split.blank if split else 0 for split in nodes])
        self.upper = np.full(len(nodes), np.inf)
        """The greatest number that its parent sends to it. A greater one moves on to the next child."""
        self.group_row = np.full(len(nodes), -1)
        """Its number among the splits on categories."""
        self.most_cuts = 0
        listed: list[tuple[int, int, int]] = []
        grouped = 0
        for node, (split, first) in enumerate(zip(nodes, self.first_child.tolist(), strict=True)):
            if split and split.groups:
                self.group_row[node] = grouped
                listed += [(grouped, code, branch) for branch, group in enumerate(split.groups) for code in group]
                grouped += 1
            elif split:
                self.upper[first : first + len(split.cuts)] = split.cuts
                self.most_cuts = max(self.most_cuts, len(split.cuts))

        # A listed category's key is its split's `group_row` x stride + its code. The last code stands for all others.
        row, code, self.branch = np.array(sorted(listed), np.intp).reshape(-1, 3).T
        self.stride = int(code.max(initial=0)) + 2
        self.keys = row * self.stride + code
        self.table = None
        if grouped * self.stride <= _DENSE:
            self.table = np.repeat(self.blank[self.group_row >= 0].astype(np.int32), self.stride)
            self.table[self.keys] = self.branch

    def leaves(self, rows: Rows) -> Iterator[tuple[slice, np.ndarray]]:
        """For one run of rows after another: where it is, and the trees x rows table of the leaves reached."""
        step = max(_JOURNEYS // len(self.roots), 1)
        for start in range(0, len(rows), step):
            part = slice(start, min(start + step, len(rows)))
            size = part.stop - start
            values = np.array([rows.values[column][part] for column in self.used], float).ravel()
            yield part, self._descend(values, size).reshape(-1, size)

    def _descend(self, values: np.ndarray, size: int) -> np.ndarray:
        """`values` are the used inputs x `size` rows, flattened. The result is trees x rows, flattened."""
        reached = np.repeat(self.roots, size)
        moving = np.flatnonzero(self.inner[reached])
        while len(moving):
            # Per journey that is still under way: its node, the value tested there, and the child that this leads to.
            node = reached[moving]
            value = values[self.slot[node] * size + moving % size]
            child = self.first_child[node]
            for _ in range(self.most_cuts):
                child += value > self.upper[child]
            blank = np.flatnonzero(np.isnan(value))
            child[blank] += self.blank[node[blank]]
            grouped = np.flatnonzero(self.group_row[node] >= 0)
            child[grouped] += self._category_branch(node[grouped], value[grouped].astype(np.intp))
            reached[moving] = child
            moving = moving[self.inner[child]]
        return reached

    def _category_branch(self, node: np.ndarray, code: np.ndarray) -> np.ndarray:
        unlisted = self.stride - 1
        key = self.group_row[node] * self.stride + np.where(code < 0, unlisted, np.minimum(code, unlisted))
        if self.table is not None:
            return self.table[key]
        found = np.minimum(np.searchsorted(self.keys, key), len(self.keys) - 1)
        return np.where(self.keys[found] == key, self.branch[found], self.blank[node])
