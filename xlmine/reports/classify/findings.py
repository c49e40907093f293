"""What a classifier found, in sentences. They claim no more than the test rows support."""

from typing import Any

import numpy as np

from xlmine.data.columns import BLANK
from xlmine.errors import listing
from xlmine.reports.common.trained import Learned, Trained
from xlmine.stats.metrics import Measures

_TOP = 0.2
_LEAST_TO_RANK = 30


def findings(trained: Trained) -> list[str]:
    found = []
    if trained.validation:
        measures = trained.validation.measures
        found += [_accuracy(trained, measures), *_ranking(trained, measures), *_never_predicted(trained, measures)]
    else:
        found.append("The model was not tested on unseen rows, so there is no honest figure for its accuracy.")
    return [*found, *strongest_inputs(trained), *_richest_state(trained)]


def spoken(state: str) -> str:
    """A state's label within a sentence."""
    return "blank" if state == BLANK else state


def calibration_warning(trained: Trained) -> list[str]:
    if not trained.validation or not (measures := trained.validation.measures).miscalibrated:
        return []
    remedy = (
        ""
        if trained.trainer.options.calibrate
        else ' To mend that, turn on "Calibrate probabilities" (--set calibrate=yes).'
    )
    return [
        f"The probabilities are too {'high' if measures.expected > measures.actual else 'low'} to be read as rates: "
        f'they predict about {measures.expected:,.0f} "{trained.positive_label}" among the test rows, which hold '
        f"{measures.actual:,}. The ranking is not affected.{remedy}"
    ]


def _accuracy(trained: Trained, measures: Measures) -> str:
    low, high = measures.interval
    if measures.baseline < low:
        verdict = "better than"
    elif measures.baseline > high:
        verdict = "worse than"
    else:
        verdict = "not clearly different from" if measures.accuracy > measures.baseline else "no better than"
    return (
        f"The model is right for {measures.accuracy:.1%} of rows it has not seen, {verdict} the "
        f'{measures.baseline:.1%} from always guessing "{trained.largest_label}".'
    )


def _ranking(trained: Trained, measures: Measures) -> list[str]:
    if measures.auc is None or measures.rows < _LEAST_TO_RANK:
        return []
    label, hits, others = trained.positive_label, measures.actual, measures.rows - measures.actual
    # The spread of the AUC of a ranking made at random, from the Mann-Whitney test.
    if measures.auc < 0.5 + 1.645 * np.sqrt((hits + others + 1) / (12 * hits * others)):
        return [f'It does not rank the "{label}" rows clearly better than chance (AUC {measures.auc:.2f}).']
    gain = measures.gain(_TOP)
    return [
        f'Ranked by the model, the top {_TOP:.0%} of rows hold {gain:.0%} of the "{label}" rows: {gain / _TOP:.1f} '
        f"times as many as picking at random (AUC {measures.auc:.2f})."
    ]


def _never_predicted(trained: Trained, measures: Measures) -> list[str]:
    if measures.confusion[:, trained.model.positive].any() or measures.rows < _LEAST_TO_RANK:
        return []
    return [
        f'No test row is predicted to be "{trained.positive_label}". To find the likeliest ones, score your rows and '
        "take the top of the ranking, or set a probability cut-off."
    ]


def strongest_inputs(trained: Learned[Any, Any, Any], least: float = 0) -> list[str]:
    strengths, names = trained.influence.strengths, trained.influence.names
    strongest = [names[i] for i in np.argsort(-strengths, kind="stable")[:3] if strengths[i] > least]
    if not strongest:
        return [f'The model makes no use of any input: it found nothing that predicts "{trained.model.target.name}".']
    return [f"{listing(strongest)} matter{'s' * (len(strongest) == 1)} most to the model."]


def _richest_state(trained: Trained) -> list[str]:
    """The sizeable group in which the class of interest is most clearly above its usual rate."""
    positive, size = trained.model.positive, len(trained.examples)
    usual = trained.examples.class_counts()[positive] / size
    groups = [
        ((hits - usual * count) / np.sqrt(count * usual * (1 - usual)), hits / count, profile.column.name, state, count)
        for profile in trained.profiles
        for state, count, hits in zip(profile.labels, profile.counts, profile.by_class[:, positive], strict=True)
        if count >= max(10, 0.02 * size)
    ]
    # The best of many groups stands out a little by luck alone.
    if not groups or (best := max(groups))[0] < np.sqrt(2 * np.log(len(groups))) + 0.5:
        return []
    _, rate, name, state, count = best
    return [
        f'Where {name} is {spoken(state)} ({count:,} rows), {rate:.0%} are "{trained.positive_label}", '
        f"against {usual:.0%} of all rows."
    ]
