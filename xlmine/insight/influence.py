"""How the inputs bear on the target: in the data, and in a model."""

from dataclasses import dataclass

import numpy as np

from xlmine.data.rows import Examples
from xlmine.insight.drivers import Drivers
from xlmine.models.bayes.network import Network
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.options import Options
from xlmine.prepare.binning import fit_bins
from xlmine.prepare.distribution import Distribution, distribution
from xlmine.stats.information import mutual_information

TARGET = -1


@dataclass(frozen=True, eq=False)
class Influence:
    names: list[str]
    strengths: np.ndarray
    links: list[tuple[int, int, float]]
    """From, to and strength; each end is a position in `names`, or `TARGET`."""
    measure: str
    """Completes "Strength is ..."."""
    is_share: bool = False
    """The strengths add up to 1."""


def influence(model: Classifier | Estimator, drivers: Drivers) -> Influence:
    """The drivers as arrows to the target. A Bayesian network shows its own links."""
    predictor = model.predictor
    if isinstance(predictor, Network):
        links = predictor.links()
        measure = "the mutual information of the two ends, in bits"
        if any(TARGET not in link[:2] for link in links):
            measure += "; between two inputs, it is what they share once the target is known"
        return Influence([column.name for column in model.features], predictor.importance(), links, measure)
    names = [column.name for column in model.inputs]
    strengths = [drivers.shares[name] for name in names]
    links = [(index, TARGET, strength) for index, strength in enumerate(strengths)]
    return Influence(names, np.array(strengths), links, drivers.measure, True)


def profiles(examples: Examples, options: Options) -> list[Distribution]:
    """Each input's states by class, the most informative input first. A model that bins lends its way of binning."""
    bins, method = getattr(options, "bins", None) or 5, getattr(options, "binning", "auto")
    rows, y = examples.rows, examples.y
    found = [
        distribution(column, values, fit_bins(column, values, bins, method, y), y, len(examples.classes))
        for column, values in zip(rows.columns, rows.values, strict=True)
    ]
    return sorted(found, key=lambda profile: -round(float(mutual_information(profile.by_class)), 12))
