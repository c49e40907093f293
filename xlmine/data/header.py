"""Where a table starts under its titles, and what its columns are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from xlmine.data.block import MEASURE, Block, Usage
from xlmine.data.labels import heading, letters

MAX_TITLE_ROWS = 100
"""How many filled rows may stand above a header."""
_PREAMBLE = 15


@dataclass(frozen=True)
class Header:
    row: int
    """The block's row that names the columns."""
    end: int
    """The block's first row of data."""
    texts: list[str]
    """For each of the block's columns; "" where it has no name."""
    others: Sequence[int] = ()
    """Rows of codes, groups or units beside `row`."""
    doubtful: bool = False
    """The row looks like data."""


def name_key(cell: object) -> str:
    """The form in which a header cell is taken to be a wanted column."""
    return letters(text := heading(cell)) or text


def find_header(block: Block, wanted: Sequence[str] = ()) -> Header:
    """The first wide row, unless a later one has more of the `wanted` names or is plainly the header."""
    widths, keys = block.widths[: MAX_TITLE_ROWS + 1], set(map(name_key, wanted))
    row = int(np.argmax(widths > widths.max() / 2))
    usage = Usage(block, row)

    @cache
    def matches(at: int) -> int:
        return len(keys.intersection(name_key(cell) for cell in block.cells[at] if cell != "")) if keys else 0

    if row and not usage.judge(row).odd and not block.gap_before(row) and _partial_header(block, row - 1):
        row -= 1
    if not keys or matches(row) < len(keys):
        naming = [at for at in range(len(widths)) if widths[at] >= min(2, widths.max()) and matches(at) > matches(row)]
        for at in sorted(naming, key=lambda at: (-matches(at), -widths[at])):
            verdict = Usage(block, at).judge(at)
            if (verdict.odd or not verdict.usual) and (at > row or not block.gap_before(at + 1)):
                row, usage = at, Usage(block, at)
                break
    # A few rows of settings or totals may stand above the table, with a gap between or fewer cells.
    for later in range(row + 1, min(row + _PREAMBLE, len(widths) - 1)):
        apart = widths[later] > widths[row:later].max() or (block.gap_before(later) and widths[later] >= widths[row])
        bigger = len(block) - later > later - row and matches(later) >= matches(row)
        if apart and bigger and usage.judge(later).is_heading:
            row = later
    lines = [row]
    if row and not block.gap_before(row) and widths[row - 1] > 1 and _completes(block, row - 1, row):
        lines.insert(0, row - 1)
    while len(lines) < 4 and (below := lines[-1] + 1) < len(block) - 1 and _is_subheading(block, below, usage):
        lines.append(below)
    texts = {line: [heading(cell) for cell in block.cells[line]] for line in lines}

    def named_by(first: int) -> list[str]:
        ranked = (texts[line] for line in (first, *reversed(lines)))
        return [next(filter(None, choices), "") for choices in zip(*ranked, strict=True)]

    best = max(lines, key=lambda at: (len(keys.intersection(map(name_key, named_by(at)))), _names_in(block, at), at))
    verdict = usage.judge(best)
    doubtful = verdict.usual > 3 * verdict.odd and not _has_names(block, best, usage)
    return Header(best, lines[-1] + 1, named_by(best), [line for line in lines if line != best], doubtful)


def first_data_row(block: Block) -> int:
    """Where a table that has no header starts: under any lone cells that stand apart or read as a sentence."""
    wide = int(np.argmax(block.widths[: MAX_TITLE_ROWS + 1] > 1))
    if block.gap_before(wide):
        return wide
    usage = Usage(block, 0)
    titles = (usage.judge(row).odd and " " in "".join(block.tokens(row)) for row in range(wide))
    return next((row for row, is_title in enumerate(titles) if not is_title), wide)


def _is_subheading(block: Block, row: int, usage: Usage) -> bool:
    """More names, or units: words or dashes over the columns of numbers, and nothing over the others."""
    tokens = block.tokens(row)
    units = all(text != MEASURE and usage.is_measured(column) for column, text in enumerate(tokens) if text)
    return usage.judge(row).is_heading or (units and len(tokens) > 1 and not block.gap_before(row) and not all(tokens))


def _partial_header(block: Block, row: int) -> bool:
    """Names for some columns only, as against a title in the first."""
    return MEASURE not in block.tokens(row) and bool(block.widths[row] > 1 or not block.filled[row, 0])


def _completes(block: Block, upper: int, lower: int) -> bool:
    """The upper row names columns that the lower leaves empty, as merged cells do."""
    return bool((block.filled[upper] & ~block.filled[lower] & block.filled[lower:].any(axis=0)).any())


def _names_in(block: Block, row: int) -> int:
    """How many distinct words a row has, other than units in brackets."""
    return len({text for text in block.tokens(row) if text and text != MEASURE and text[0] not in "(["})


def _has_names(block: Block, row: int, usage: Usage) -> bool:
    """A word over a column of numbers is a name, even if the other names are years."""
    return usage.judge(row).odd > 0 and any(
        text not in ("", MEASURE) and usage.counts[column][text] <= 1 and usage.is_measured(column)
        for column, text in enumerate(block.tokens(row))
    )
