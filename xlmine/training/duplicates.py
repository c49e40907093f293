"""Finding rows that are copies of one another."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from xlmine.data.rows import Examples, Rows
from xlmine.notices import Notice, Severity

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LEAST_COPIES, _LEAST_SHARE = 3, 0.01
"""Fewer copies than this change no figure."""
_COMMON_ROWS, _COMMON_SHARE = 20, 0.05
_SAMPLE = 2_000
_QUICK_COLUMNS, _PROBED_COLUMNS = 3, 8
_BEYOND_CHANCE = 3


def fingerprints(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A 64-bit hash of each row of these columns: the sum of its cells' hashes."""
    return reduce(np.add, (_hashed(values, position) for position, values in enumerate(columns)))


def _hashed(values: np.ndarray, position: int) -> np.ndarray:
    # All blanks get one bit pattern, and so do 0 and -0.
    plain = np.where(values == values, values + 0.0, np.nan) if values.dtype.kind == "f" else values.astype(np.int64)
    hashes = plain.view(np.uint64) + np.uint64((position + 1) * int(_ODD) % 2**64)
    for shift in (32, 29):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= _ODD
    return hashes ^ (hashes >> np.uint64(32))


def copies(rows: Rows) -> np.ndarray | None:
    """A number per row that its copies share; None if rows are alike about as often as different records would be.

    Where inputs have few values, different records match by chance, and new rows will match old ones too. Such tables
    also have pairs that match in all columns but one, which copying does not make. From those pairs, and how often that
    one column matches, follows how many whole matches chance explains.
    """
    least = max(_LEAST_COPIES, _LEAST_SHARE * len(rows))
    sample = rows.take(np.arange(0, len(rows), 1 + len(rows) // _SAMPLE))
    matching = np.array([_chance_of_match(values) for values in sample.values])
    varied = np.argsort(matching, kind="stable").tolist()
    quick = np.sort(fingerprints(rows.values[index] for index in varied[:_QUICK_COLUMNS]))
    if np.count_nonzero(quick[1:] == quick[:-1]) < least:
        return None
    hashes = fingerprints(rows.values)
    numbers = pd.factorize(hashes)[0]
    # Rows that are this common, such as those with nothing filled in, are a kind of row and not copies of one.
    common = np.bincount(numbers)[numbers] > max(_COMMON_ROWS, _COMMON_SHARE * len(rows))
    numbers = pd.factorize(np.where(common, -1 - np.arange(len(rows)), numbers))[0]
    if len(rows) - (numbers.max() + 1) < least or common.mean() > 0.5:
        return None
    pairs, all_pairs = _pairs(numbers), _pairs(pd.factorize(hashes)[0])
    if pairs <= _BEYOND_CHANCE * len(rows) ** 2 / 2 * matching.prod():
        return None
    for index in varied[:_PROBED_COLUMNS]:
        if index == varied[0] or matching[index] < 0.7:
            nearly = _pairs(pd.factorize(hashes - _hashed(rows.values[index], index))[0]) - all_pairs
            # Rows that match in all else match in this column more often than any two rows do.
            chance = np.sqrt(matching[index])
            if pairs * (1 - chance) <= _BEYOND_CHANCE * nearly * chance:
                return None
    return numbers


def _chance_of_match(values: np.ndarray) -> float:
    return float(np.square(np.unique(values, return_counts=True)[1] / len(values)).sum())


def _pairs(numbers: np.ndarray) -> float:
    sizes = np.bincount(numbers).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def overlap_warnings(training: Examples, testing: Examples) -> list[Notice]:
    """A warning, if any of the test rows are also training rows."""
    known, counts = np.unique(fingerprints((training.y, *training.rows.values)), return_counts=True)
    shared = int(np.isin(fingerprints((testing.y, *testing.rows.values)), known).sum())
    if not shared:
        return []
    count = f"All {shared:,}" if shared == len(testing) else f"{shared:,} of the {len(testing):,}"
    found = f"{count} test rows also occur in the training data"
    twins = counts[counts > 1].sum() / len(training)
    if shared / len(testing) <= twins + 3 * np.sqrt(twins * (1 - twins) / len(testing)):
        by_chance = (
            f"{found}. Training rows match each other about as often, so that may be chance; if they are the same "
            "records, remove them from one of the tables."
        )
        return [Notice("test-overlap", by_chance)]
    flattered = (
        f"{found}, so these figures flatter the model. Remove those rows from one of the tables, or test on a holdout."
    )
    return [Notice("test-overlap", flattered, severity=Severity.SERIOUS)]
