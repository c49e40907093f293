"""Which of the cells under a header are the table: not its totals, nor the notes and other tables around it."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from xlmine.data.block import MEASURE, FilledCells, Usage
from xlmine.data.header import header_key
from xlmine.data.labels import PLACEHOLDERS, heading
from xlmine.data.values import Cells

_TOTAL = (
    r"(?:grand |sub-? ?)?totals?|totaal|totale|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|итого|всего"
    r"|[合总總小][计計]"
)
_SUBTOTAL = re.compile(rf"(?:.+ )?(?:{_TOTAL}):?|(?:{_TOTAL})[ :(].*")
_SUMMARY = re.compile(rf"(?:{_TOTAL}|sum|average|avg|mean):?")
_STATISTIC = re.compile(r"(?:median|count|min|max|minimum|maximum|std ?dev):?")
_REMARK = re.compile(r"[#*(©]|.*:|\S+ \S+ \S|.*\brows?\b|end\b")
_MOST_FOOTER_ROWS = 50
_MOST_CHECKED = 20_000
_MOST_GAPS = 20
_FAR_BELOW = 100


def table_columns(body: FilledCells, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """A mask of the table's columns: not a few cells without a name, nor what stands apart at another height."""
    counts, has_name = body.filled.sum(axis=0), np.array([bool(name) for name in names])
    used = np.flatnonzero(has_name | (counts > max(counts.max() // 20, min(2, counts.max() // 2))))
    groups = np.split(used, np.flatnonzero(np.diff(body.columns[used]) > 1) + 1)
    keys = set(map(header_key, wanted))

    def holds(group: np.ndarray) -> int:
        return len(keys.intersection(header_key(names[column]) for column in group))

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
    return inside


def table_rows(body: FilledCells, names: Sequence[str], has_end: bool = True) -> tuple[np.ndarray, int | None]:
    """A mask of the rows of data, and the row at which another table starts, if one does.

    Only a part of a file that `has_end` can have totals, notes or another table at its foot.
    """
    kept = ~_repeats_header(body, names)
    usage = Usage(body, 0)
    gaps = np.flatnonzero(np.diff(body.rows) > 1)[: _MOST_GAPS if has_end else 0] + 1
    starts = (row for gap in gaps.tolist() for row in range(gap, min(gap + 1 + (body.widths[gap] == 1), len(body))))
    other = next((row for row in starts if kept[row] and _starts_a_table(body, row, usage)), None)
    if other is not None:
        kept[other:] = False
        body = body.take(slice(other))
        usage = Usage(body, 0)
    if body.cells.shape[1] > 1:
        kept[_subtotals(body, usage)] = False
        for row in np.flatnonzero(kept)[:0:-1][: _MOST_FOOTER_ROWS if has_end else 0].tolist():
            if not _is_footer(body, row, usage, kept):
                break
            kept[row] = False
    return kept, other


def _repeats_header(body: FilledCells, names: Sequence[str]) -> np.ndarray:
    """Exports and pasted pages repeat their header."""
    repeats = np.zeros(len(body), bool)
    named = [column for column, name in enumerate(names) if name]
    # Tick boxes that hold their own columns' names look like the header where all are ticked.
    if len(named) > 1 and any((body.filled[:, at] & (body.cells[:, at] != names[at])).any() for at in named):
        for row in np.flatnonzero(body.cells[:, named[0]] == names[named[0]]).tolist():
            repeats[row] = all(heading(body.cells[row, column]) == names[column] for column in named)
    return repeats


def _starts_a_table(body: FilledCells, row: int, usage: Usage) -> bool:
    if body.widths[row] < 2 or row == len(body) - 1 or MEASURE in body.tokens(row):
        return False
    return usage.judge(row).is_heading


def _subtotals(body: FilledCells, usage: Usage) -> list[int]:
    """Rows such as "East Total": one such label, and otherwise numbers, where rows of data have more text."""
    worded = [column for column in range(body.cells.shape[1]) if not usage.is_measured(column)]
    counts = body.filled[:, worded].sum(axis=1)
    if not worded or np.median(counts) < 2:
        return []
    found = []
    for row in np.flatnonzero(counts <= 1)[:_MOST_CHECKED].tolist():
        tokens = body.tokens(row)
        words = [text for text in tokens if text not in ("", MEASURE)]
        if len(words) == 1 and _SUBTOTAL.fullmatch(words[0]) and MEASURE in tokens:
            found.append(row)
    return found


def _is_footer(body: FilledCells, row: int, usage: Usage, kept: np.ndarray) -> bool:
    """Whether the last of the `kept` rows is totals or a note."""
    tokens = {column: text for column, text in enumerate(body.tokens(row)) if text and text not in PLACEHOLDERS}
    words = {column: text for column, text in tokens.items() if text != MEASURE}
    numbers = [column for column in tokens if column not in words]
    half = max(body.cells.shape[1] // 2, 1)
    if len(words) > half or any(usage.counts[column][text] > 1 for column, text in words.items()):
        return False
    short = bool(len(tokens) < np.median(body.widths[:row]))
    last_full = int(np.flatnonzero(body.widths[:row] > half).max(initial=0))
    apart = bool(body.rows[row] - body.rows[last_full] > row - last_full)
    for column, text in words.items():
        out_of_place = short or apart or usage.is_measured(column)
        if (len(words) == 1 or short) and _SUMMARY.fullmatch(text):
            return True
        if len(words) == 1 and out_of_place and (_SUBTOTAL.fullmatch(text) or _STATISTIC.fullmatch(text)):
            return True
    if numbers and len(words) <= 1 and (short or words or len(numbers) > 1):
        above = np.flatnonzero(kept[:row])
        sums = (_sums_up(body.cells[above, column], body.cells[row, column], short) for column in numbers)
        if len(terms := list(takewhile(lambda count: count >= 0, sums))) == len(numbers) and max(terms) > 3:
            return True
    if not short or len(tokens) > half:
        return False
    if not words:
        return bool(body.rows[row] - body.rows[row - 1] > _FAR_BELOW)
    column, text = next(iter(words.items()))
    remark = usage.is_measured(column) or bool(_REMARK.match(text))
    return (apart or remark) if not numbers else text.endswith(":") or (apart and remark)


def _sums_up(cells: np.ndarray, last: object, short: bool) -> int:
    """Of how many cells the last is the sum or, in a row with gaps, the mean or the count; -1 if it is not."""
    values = Cells(np.append(cells, np.array([last], object))).measures("numeric").values
    above, total = values[:-1][~np.isnan(values[:-1])], values[-1]
    if not len(above):
        return len(cells) if short and total == len(cells) else -1
    with np.errstate(all="ignore"):
        is_sum = np.isclose(above.sum(), total, rtol=1e-7, atol=0.006 * (abs(total) > 10))
        is_mean = short and total % 1 and np.isclose(above.mean(), total, rtol=1e-9, atol=0)
    return int(np.count_nonzero(above)) if is_sum or is_mean else -1
