"""What a classifier found, in sentences. They claim no more than the test rows support."""

from xlmine.notices import Notice, Remedy
from xlmine.reports.common import key_influencers
from xlmine.reports.common.findings import model_verdict, roughness, without_leaks
from xlmine.reports.common.trained import Trained
from xlmine.reports.common.verdict import FEW_ROWS, ranks_above_chance
from xlmine.stats.metrics import ClassMeasures

TOP_SHARE = 0.2


def findings(trained: Trained) -> list[str]:
    """The first is the verdict's notice."""
    verdict = model_verdict(trained)
    return [verdict.notice, *evidence(trained), *key_influencers.sentences(trained, verdict)]


def evidence(trained: Trained) -> list[str]:
    """What the test showed."""
    if not trained.validation:
        return []
    measures = trained.validation.measures
    label = key_influencers.class_name(trained.model.target, trained.model.positive)
    said = [_accuracy(trained, measures)]
    if measures.rows >= FEW_ROWS and measures.auc is not None and len(trained.model.classes) == 2:
        said.append(_ranking(label, measures))
        if ranks_above_chance(measures) and not measures.confusion[:, trained.model.positive].any():
            said.append(f"It calls no test row {label}, so take the top of its ranking.")
    return [*said, *roughness(measures.rows), *without_leaks(trained, _figures)]


def calibration_warning(trained: Trained) -> list[Notice]:
    if not trained.validation or not (measures := trained.validation.measures).miscalibrated:
        return []
    sentence = (
        f"The probabilities are too {'high' if measures.expected > measures.actual else 'low'} to be read as rates: "
        f'they predict about {measures.expected:,.0f} "{trained.positive_label}" among the test rows, which hold '
        f"{measures.actual:,}. The ranking is not affected."
    )
    if trained.model.calibration:
        return [Notice("miscalibrated", sentence)]
    return [Notice("miscalibrated", sentence, Remedy('turn on "Calibrate probabilities"', "options", "calibrate=yes"))]


def _accuracy(trained: Trained, measures: ClassMeasures) -> str:
    low, high = measures.interval
    if f"{measures.accuracy:.1%}" == f"{measures.baseline:.1%}":
        comparison = "the same as"
    elif measures.accuracy > measures.baseline:
        comparison = "better than" if measures.baseline < low else "not clearly better than"
    else:
        comparison = "worse than" if measures.baseline > high else "a little worse than"
    return (
        f"It is right for {measures.accuracy:.1%} of rows it has not seen, {comparison} the {measures.baseline:.1%} "
        f'from always guessing "{trained.largest_label}".'
    )


def _ranking(label: str, measures: ClassMeasures) -> str:
    if not ranks_above_chance(measures):
        return f"It does not rank the {label} rows clearly better than chance (AUC {measures.auc:.2f})."
    gain = measures.gain(TOP_SHARE)
    return (
        f"The {TOP_SHARE:.0%} of rows that it ranks first hold {gain:.0%} of the {label} rows, "
        f"{gain / TOP_SHARE:.1f} times as many as picking at random (AUC {measures.auc:.2f})."
    )


def _figures(measures: ClassMeasures) -> str:
    ranking = "" if measures.auc is None else f" (AUC {measures.auc:.2f})"
    return f"is right for {measures.accuracy:.1%}{ranking}"
