"""A quotation mark that was never closed, and so makes one cell of the rows that follow it."""

import csv
from collections.abc import Sequence


def runaway_quote(rows: Sequence[list[str]], lines: Sequence[str], separator: str) -> int | None:
    """The first of the `rows`, which were split from these `lines`, that has swallowed others."""
    if len(lines) == len(rows):
        return None
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start, example = 0, None
    for number, row in enumerate(reader):
        own, start = lines[start : reader.line_num], reader.line_num
        if len(own) == 1:
            example = row
        elif _is_malformed(own, separator) or (example and _are_rows(own, example, separator)):
            return number
    return None


def _is_malformed(lines: Sequence[str], separator: str) -> bool:
    """A value of several lines that the file's end, or a mark in the middle of a value, brings to a close."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _are_rows(lines: Sequence[str], example: list[str], separator: str) -> bool:
    """Whether the lines are each like the `example` row, as against the lines of an address or a note."""

    def is_row(line: str) -> bool:
        values = line.rstrip("\r\n").split(separator)
        if len(values) != len(example) or len(values) == 1:
            return False
        starts = [(value.strip(' "')[:1], usual[:1]) for value, usual in zip(values, example, strict=True)]
        unlike = sum(one.isdigit() != other.isdigit() for one, other in starts if one and other)
        # Two lines of prose can have the right number of commas by chance, but prose puts a space after them.
        is_prose = len(lines) <= 3 and f"{separator} " in line
        return 4 * unlike <= len(values) and not is_prose

    filled = [line for line in lines if line.strip()]
    return sum(map(is_row, filled)) >= max(0.75 * len(filled), 2)
