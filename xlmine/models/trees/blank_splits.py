"""The split "blank or not", for Quinlan's methods, which otherwise score an input on its known rows alone."""

import numpy as np

from xlmine.models.trees.criteria import ENTROPY
from xlmine.models.trees.found import BestSplits, Listing, joined
from xlmine.models.trees.frontier import Batch, tally
from xlmine.stats.information import x_log_x


def part_blanks(batch: Batch, found: BestSplits, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Change `found` to "blank or not" in each segment where that gains clearly more than its split of the known rows.

    Returns which segments those are, and for every segment the rows x the entropy of that split's two branches.
    """
    if not batch.frontier.coded.has_blanks[batch.inputs].any():
        return np.zeros(len(batch), bool), np.ones(len(batch))
    segment, _, y, weights = batch.entries.take(np.flatnonzero(batch.entries.code == 0))
    blanks = tally(segment, len(batch), y, weights, len(batch.tallies))
    known = np.maximum(batch.tallies - blanks, 0)
    rows, sizes = batch.tallies.sum(axis=0), np.array([blanks.sum(axis=0), known.sum(axis=0)])
    # As a number pays for naming its cut, this split pays for the class shares that it adds.
    cost = (np.count_nonzero(batch.tallies, axis=0) - 1) * np.log2(np.maximum(rows, 2))
    gain = ENTROPY.merit(blanks) + ENTROPY.merit(known) - ENTROPY.merit(batch.tallies) - cost
    parted = (gain > np.maximum(found.gain, 0)) & (sizes.min(axis=0) >= least - 1e-6)
    if parted.any():
        found.gain[parted] = found.score[parted] = gain[parted]
        found.blank[parted] = 1
        if batch.ordered:
            found.cut[parted] = batch.span
        else:
            cells = batch.cells()
            cells, others = cells.take(parted[cells.segment]), ~parted[found.listing.segment]
            own = Listing(cells.segment, cells.code, (cells.code == 0).astype(np.intp))
            found.listing = joined([Listing(*(values[others] for values in found.listing)), own])
    return parted, x_log_x(rows) - x_log_x(sizes).sum(axis=0)
