"""How each input's states are shared out among the classes."""

from xlmine.data.rows import Examples
from xlmine.options import Options
from xlmine.prepare.binning import fit_bins
from xlmine.prepare.distribution import Distribution, distribution
from xlmine.stats.information import mutual_information


def profiles(examples: Examples, options: Options) -> list[Distribution]:
    """Each input's states by class, the most informative input first. A model that bins lends its way of binning."""
    bins, method = getattr(options, "bins", None) or 5, getattr(options, "binning", "auto")
    rows, y = examples.rows, examples.y
    found = [
        distribution(column, values, fit_bins(column, values, bins, method, y), y, len(examples.classes))
        for column, values in zip(rows.columns, rows.values, strict=True)
    ]
    return sorted(found, key=lambda profile: -round(float(mutual_information(profile.by_class)), 12))
