"""How the inputs bear on the target: in the data, and in a model."""

from dataclasses import dataclass

import numpy as np

from xlmine.data.rows import Examples
from xlmine.insight import importance
from xlmine.models.bayes.network import Network
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.options import Options
from xlmine.prepare.binning import fit_bins
from xlmine.prepare.distribution import Distribution, distribution
from xlmine.stats.information import mutual_information, shares
from xlmine.training.estimation import AmountValidation
from xlmine.training.validation import Validation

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


def influence(
    model: Classifier | Estimator, examples: Examples, validation: Validation | AmountValidation | None, seed: int
) -> Influence:
    """From the model's own structure where that tells, and otherwise by shuffling each input."""
    predictor, names = model.predictor, [column.name for column in model.features]
    if isinstance(predictor, Network):
        links = predictor.links()
        measure = "the mutual information of the two ends, in bits"
        if any(TARGET not in link[:2] for link in links):
            measure += "; between two inputs, it is what they share once the target is known"
        return Influence(names, predictor.importance(), links, measure)
    if (own := predictor.importance()) is not None:
        return _toward_target(names, shares(own), "the input's share of all the improvement that splits make", True)
    measure = importance.MEASURE if examples.classes else importance.AMOUNT_MEASURE
    strengths = importance.permutation_importance(validation.parts if validation else [(model, examples)], seed)
    measure = measure if validation else measure.replace("held-out", "training")
    return _toward_target(examples.rows.names, strengths, measure, is_share=not examples.classes)


def _toward_target(names: list[str], strengths: np.ndarray, measure: str, is_share: bool = False) -> Influence:
    links = [(index, TARGET, strength) for index, strength in enumerate(strengths.tolist())]
    return Influence(names, strengths, links, measure, is_share)


def profiles(examples: Examples, options: Options) -> list[Distribution]:
    """Each input's states by class, the most informative input first. A model that bins lends its way of binning."""
    bins, method = getattr(options, "bins", None) or 5, getattr(options, "binning", "auto")
    rows, y = examples.rows, examples.y
    found = [
        distribution(column, values, fit_bins(column, values, bins, method, y), y, len(examples.classes))
        for column, values in zip(rows.columns, rows.values, strict=True)
    ]
    return sorted(found, key=lambda profile: -round(float(mutual_information(profile.by_class)), 12))
