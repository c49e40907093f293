"""Finding a table's surprising cells, and in each row the one that is to blame."""

from dataclasses import dataclass

import numpy as np

from xlmine import progress
from xlmine.data.rows import Rows
from xlmine.insight.exceptions.judges import Judge, Ranks

LEAST_ROWS = 10
MOST_CATEGORIES = 60
"""A column with more is a clue to the others, but is not judged itself."""
SURPRISING = 4.6
"""A chance of one in a hundred."""
NOTICEABLE = 1.0
"""The least that is listed even on request."""
_SUSPECTS = 3
"""In one row, the most cells that are tried as the cause of the others' surprise."""
_LEANING_TO_TOTALS = 2.0
_MOST_ROWS = 5_000


@dataclass(frozen=True)
class OddCell:
    row: int
    column: int
    """Positions in the rows that were searched."""
    expected: float
    """As `Rows` holds a value."""
    surprise: float
    """Its own, and that of the cells beside it that only it puts in the wrong."""
    wild: bool
    """It is odd for its column, whatever its row says."""
    clues: tuple[int, ...]
    """The columns that it is most at odds with."""


def judgeable(rows: Rows) -> list[int]:
    """The positions of the columns that have enough values, and not too many categories."""
    return [
        index
        for index, column in enumerate(rows.columns)
        if len(column.levels) <= MOST_CATEGORIES and np.count_nonzero(~rows.blank(index)) >= LEAST_ROWS
    ]


def find_exceptions(rows: Rows, least: float = SURPRISING, seed: int = 0) -> list[OddCell]:
    """The cells with a surprise of at least `least`, worst first. Some column must be `judgeable`."""
    ranks = Ranks(rows)
    matrix, judges, judged = ranks.of(rows), [], judgeable(rows)
    for count, index in enumerate(judged):
        with progress.stage(f"Checking {rows.columns[index].name}", count, len(judged) + 1):
            judges.append(Judge(rows, matrix, index, seed))
    with progress.stage("Finding the cells to blame", len(judged), len(judged) + 1):
        cells = _blame(rows, ranks, judges, least)
    return sorted(cells, key=lambda cell: (-cell.surprise, cell.row))


def _blame(rows: Rows, ranks: Ranks, judges: list[Judge], least: float) -> list[OddCell]:
    """A wrong age makes the year beside it look wrong too. The culprit is the cell whose mending helps most."""
    surprises = np.column_stack([judge.surprises for judge in judges])  # rows x judges
    worst = np.argsort(-surprises.max(axis=1), kind="stable")[:_MOST_ROWS]
    suspects = [
        (row, at)
        for row in worst.tolist()
        for at in np.argsort(-surprises[row])[:_SUSPECTS].tolist()
        if surprises[row].max() >= least and surprises[row, at] >= least / 2
    ]
    if not suspects:
        return []
    positions, mended_by = np.array(suspects).T
    mended = rows.take(positions)  # A copy of its row for each suspect, with that cell as expected.
    for at, judge in enumerate(judges):
        mended.values[judge.index][mended_by == at] = judge.expected[positions[mended_by == at]]
    matrix = ranks.of(mended)
    after = np.column_stack([judge.rejudge(mended, matrix, positions) for judge in judges])  # suspects x judges
    # Mild surprises are everywhere, and would drown the count.
    relief = np.maximum(surprises[positions] - least / 2, 0) - np.maximum(after - least / 2, 0)  # suspects x judges
    wild = np.array([judges[at].wild[row] for row, at in suspects])

    # Mending any term would make a sum come out. Unless the rest of the row points to one, the total is blamed.
    leaning = np.array([_LEANING_TO_TOTALS if judges[at].is_total else 0 for _, at in suspects])

    cells, done = [], set()
    for trial in np.lexsort((-relief.sum(axis=1) - leaning, ~wild)).tolist():
        row, culprit = suspects[trial]
        if row in done:
            continue
        done.add(row)
        cleared = [at for at in np.argsort(-relief[trial]).tolist() if at != culprit and relief[trial, at] > 1]
        surprise = max(surprises[row, culprit], relief[trial].sum() + least / 2)
        if surprise >= least:
            cells.append(_cell(judges[culprit], row, surprise, [judges[at].index for at in cleared]))
        still = np.minimum(surprises[row], after[trial])
        cells += [_cell(judges[at], row, still[at], []) for at in np.flatnonzero(still >= least) if at != culprit]
    return cells


def _cell(judge: Judge, row: int, surprise: float, cleared: list[int]) -> OddCell:
    clues = tuple(dict.fromkeys([*cleared, *judge.clues]))[:2]
    return OddCell(row, judge.index, judge.expected[row].item(), float(surprise), bool(judge.wild[row]), clues)
