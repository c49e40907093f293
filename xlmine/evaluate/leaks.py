"""Inputs that give the answer away, which usually means that they were filled in after it was known."""

import math

import numpy as np

from xlmine.data.rows import Examples
from xlmine.stats.information import contingency

_LEAST_MISTAKES = 5
"""With fewer rows than this outside the largest class, any input may fit by luck."""
_LUCK = math.log(1e-9)
_BINS = 64


def leak(examples: Examples, index: int, states: np.ndarray) -> str | None:
    """How input `index` tells the target, if it does so suspiciously well. `states` numbers its values in order."""
    counts = examples.class_counts()
    mistakes = len(examples) - counts.max()
    if mistakes < _LEAST_MISTAKES:
        return None
    allowed = mistakes * (0.1 if len(counts) == 2 else 0.05)
    table = contingency(states + 1, examples.y, int(states.max()) + 2, len(counts))
    if told := _by_blank(examples, table[0], counts - table[0]):
        return told
    wrong = _left_out_mistakes(table)
    if examples.rows.columns[index].is_numeric:
        wrong = min(wrong, _left_out_mistakes(_binned(table)), _mistakes_of_best_cut(table))
    if wrong > allowed:
        return None
    return f'it alone predicts "{examples.target.name}" in {_share(1 - wrong / len(examples))} of rows'


def _by_blank(examples: Examples, blank: np.ndarray, filled: np.ndarray) -> str | None:
    counts, size, target = blank + filled, len(examples), examples.target.name
    for side, word in ((filled, "filled"), (blank, "blank")):
        code, rows = int(side.argmax()), int(side.sum())
        if not 0 < rows < size:
            return None
        where = f'"{target}" is "{examples.classes[code]}"'
        wrong = rows - side[code] + counts[code] - side[code]
        rarer = min(counts[code], size - counts[code])
        if rarer >= _LEAST_MISTAKES and wrong <= 0.1 * rarer:
            return f"it is {word} where {where} and not elsewhere, which holds in {_share(1 - wrong / size)} of rows"
        telling = rows < size / 2 if word == "filled" else rows >= counts[code] / 2
        if side[code] == rows and telling and rows * math.log(counts[code] / size) < _LUCK:
            return f"it is {word} only where {where}"
    return None


def _left_out_mistakes(table: np.ndarray) -> int:
    """Mistakes made by giving each row the commonest class among the other rows of its state."""
    largest = table.sum(axis=0).argmax()
    second, first = np.sort(table, axis=1)[:, -2:].T
    alone = table.sum(axis=1) == 1
    return int(table.sum() - first[first - 1 > second].sum() - table[alone, largest].sum())


def _binned(table: np.ndarray) -> np.ndarray:
    before = np.cumsum(table[1:].sum(axis=1)) * _BINS // table.sum()
    starts = np.flatnonzero(np.diff(before, prepend=-1)) + 1
    return np.add.reduceat(table, [0, *starts])


def _mistakes_of_best_cut(table: np.ndarray) -> int:
    below = np.cumsum(table[1:], axis=0)
    right = below.max(axis=1) + (table[1:].sum(axis=0) - below).max(axis=1)
    return int(table.sum() - table[0].max() - right.max(initial=0))


def _share(share: float) -> str:
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"
