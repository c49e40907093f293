"""Finding rows that are the same in every input and in the target."""

import numpy as np

from xlmine.data.rows import Examples

_ODD = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(examples: Examples) -> np.ndarray:
    """A 64-bit hash of each row."""
    hashes = np.zeros(len(examples), np.uint64)
    for values in (examples.y, *examples.rows.values):
        # All blanks get one bit pattern, and so do 0 and -0.
        plain = (
            np.where(values == values, values + 0.0, np.nan) if values.dtype.kind == "f" else values.astype(np.int64)
        )
        hashes += plain.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    return hashes


def repeats(examples: Examples) -> int:
    """How many rows repeat an earlier one."""
    return int(np.count_nonzero(np.diff(np.sort(fingerprints(examples))) == 0))


def overlap_warnings(training: Examples, testing: Examples) -> list[str]:
    """A warning, if any of the test rows are also training rows."""
    known, copies = np.unique(fingerprints(training), return_counts=True)
    shared = int(np.isin(fingerprints(testing), known).sum())
    if not shared:
        return []
    count = f"All {shared:,}" if shared == len(testing) else f"{shared:,} of the {len(testing):,}"
    found = f"{count} test rows also occur in the training data"
    twins = copies[copies > 1].sum() / len(training)
    if shared / len(testing) <= twins + 3 * np.sqrt(twins * (1 - twins) / len(testing)):
        return [
            f"{found}. Training rows match each other about as often, so that may be chance; if they are the same "
            "records, remove them from one of the tables."
        ]
    return [
        f"{found}, so these figures flatter the model. Remove those rows from one of the tables, or test on a holdout."
    ]
