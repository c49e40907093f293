"""Which of the cells under a header are the table: not its totals, nor the notes and other tables around it."""

import re
from collections.abc import Sequence

import numpy as np

from xlmine.data.block import MEASURE, Block, Usage
from xlmine.data.header import name_key
from xlmine.data.labels import heading
from xlmine.data.values import Cells

_TOTAL = (
    r"(?:grand |sub-? ?)?totals?|totaal|totale|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|итого|всего"
    r"|[合总總小][计計]"
)
_SUBTOTAL = re.compile(rf"(?:.+ )?(?:{_TOTAL}):?|(?:{_TOTAL})[ :(].*")
_SUMMARY = re.compile(rf"(?:{_TOTAL}|sum|average|avg|mean|median|count|min|max|minimum|maximum|std ?dev):?")
_REMARK = re.compile(r"[#*(©]|.*:|\S+ \S+ \S|.*\brows?\b|end\b")
_MOST_FOOTER_ROWS = 50
_MOST_CHECKED = 2_000


def table_columns(body: Block, names: Sequence[str], wanted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the table's columns, and of named ones that stand apart from it as a table of their own."""
    counts, has_name = body.filled.sum(axis=0), np.array([bool(name) for name in names])
    used = np.flatnonzero(has_name | (counts > max(counts.max() // 20, min(2, counts.max() // 2))))
    groups = np.split(used, np.flatnonzero(np.diff(body.columns[used]) > 1) + 1)
    keys = set(map(name_key, wanted))

    def holds(group: np.ndarray) -> int:
        return len(keys.intersection(name_key(names[column]) for column in group))

    def reach(group: np.ndarray) -> int:
        return int(np.flatnonzero(body.filled[:, group].any(axis=1)).max(initial=-1)) + 1

    main = max(groups, key=lambda group: (holds(group), counts[group].sum()))
    inside, apart = np.zeros((2, len(names)), bool)
    height = reach(main) if len(groups) > 1 else 0
    for group in groups:
        alike = group is main or (0.8 * height - 1 <= reach(group) <= 1.25 * height + 1 and has_name[group].any())
        (inside if alike or (holds(group) and holds(main) < len(keys)) else apart)[group] = True
    between = np.flatnonzero(inside)
    inside[between[0] : between[-1]] |= (~apart & (counts > 0))[between[0] : between[-1]]
    return inside, apart & has_name & (counts > 1)


def table_rows(body: Block, names: Sequence[str]) -> tuple[np.ndarray, int | None]:
    """A mask of the rows of data, and the row at which another table starts, if one does."""
    kept = ~_repeats_header(body, names)
    usage = Usage(body, 0)
    gaps = np.flatnonzero(np.diff(body.rows) > 1)[:_MOST_CHECKED] + 1
    starts = (row for gap in gaps.tolist() for row in range(gap, min(gap + 1 + (body.widths[gap] == 1), len(body))))
    other = next((row for row in starts if kept[row] and _starts_a_table(body, row, usage)), None)
    if other is not None:
        kept[other:] = False
        body = body.take(slice(other))
        usage = Usage(body, 0)
    if body.cells.shape[1] > 1:
        kept[_subtotals(body, usage)] = False
        for row in np.flatnonzero(kept)[:0:-1][:_MOST_FOOTER_ROWS].tolist():
            if not _is_footer(body, row, usage, kept):
                break
            kept[row] = False
    return kept, other


def _repeats_header(body: Block, names: Sequence[str]) -> np.ndarray:
    """Exports and pasted pages repeat their header."""
    repeats = np.zeros(len(body), bool)
    named = [column for column, name in enumerate(names) if name]
    if len(named) > 1:
        for row in np.flatnonzero(body.cells[:, named[0]] == names[named[0]]).tolist():
            repeats[row] = all(heading(body.cells[row, column]) == names[column] for column in named)
    return repeats


def _starts_a_table(body: Block, row: int, usage: Usage) -> bool:
    if body.widths[row] < 2 or row == len(body) - 1 or MEASURE in body.tokens(row):
        return False
    return usage.judge(row).is_heading


def _subtotals(body: Block, usage: Usage) -> list[int]:
    """Rows such as "East Total": one such label, and otherwise numbers, where rows of data have more text."""
    worded = [column for column in range(body.cells.shape[1]) if not usage.is_measured(column)]
    counts = body.filled[:, worded].sum(axis=1)
    if not worded or np.median(counts) < 2:
        return []
    found = []
    for row in np.flatnonzero(counts <= 1)[:_MOST_CHECKED].tolist():
        words = [text for text in body.tokens(row) if text not in ("", MEASURE)]
        if len(words) == 1 and _SUBTOTAL.fullmatch(words[0]):
            found.append(row)
    return found


def _is_footer(body: Block, row: int, usage: Usage, kept: np.ndarray) -> bool:
    """Whether the last of the `kept` rows is totals or a note."""
    tokens = body.tokens(row)
    words = {column: text for column, text in enumerate(tokens) if text not in ("", MEASURE)}
    numbers = [column for column, text in enumerate(tokens) if text == MEASURE]
    if any(
        not _SUBTOTAL.fullmatch(text) and np.count_nonzero(body.cells[:row, column] == body.cells[row, column]) > 0
        for column, text in words.items()
    ):
        return False
    short = body.widths[row] < np.median(body.widths[:row])
    for column, text in words.items():
        lone = len(words) == 1 and not np.count_nonzero(body.cells[:row, column] == body.cells[row, column])
        if (lone or short) and (_SUMMARY.fullmatch(text) or (short and _SUBTOTAL.fullmatch(text))):
            return True
    if numbers and len(words) <= 1 and (short or words or len(numbers) > 1):
        above = np.flatnonzero(kept[:row])
        if all(_sums_up(body.cells[above, column], body.cells[row, column], short) for column in numbers):
            return True
    if not (short and words) or body.widths[row] > max(body.cells.shape[1] // 2, 1):
        return False
    first = next(iter(words))
    run = int(np.flatnonzero(body.widths[: row + 1] > max(body.cells.shape[1] // 2, 1)).max(initial=-1)) + 1
    apart = run > 0 and any(body.gap_before(at) for at in range(run, row + 1))
    remark = usage.is_measured(first) or bool(_REMARK.match(words[first]))
    return (apart or remark) if not numbers else words[first].endswith(":") or (apart and remark)


def _sums_up(cells: np.ndarray, last: object, short: bool) -> bool:
    """The last cell is the sum of those above or, in a row with gaps, their count."""
    values = Cells(np.append(cells, np.array([last], object))).measures("numeric").values
    above, total = values[:-1], values[-1]
    if short and total == len(above) > 4 and np.isnan(above).all():
        return True
    return bool(
        np.count_nonzero(np.nan_to_num(above)) > 3 and np.isclose(np.nansum(above), total, rtol=1e-7, atol=0.006)
    )
