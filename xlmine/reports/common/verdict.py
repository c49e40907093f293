"""Whether a model is worth using, in one word and one sentence, from its test."""

import math
from dataclasses import dataclass
from enum import StrEnum

from xlmine.notices import Notice, Severity
from xlmine.stats.metrics import ClassMeasures
from xlmine.stats.residuals import AmountMeasures

FEW_ROWS = 30
USEFUL_AUC = 0.7
USEFUL_KAPPA = 0.3
USEFUL_R_SQUARED = 0.3

_LEAST_ROWS = 10
"""In fewer, the interval for the accuracy is too narrow."""
_CLEAR, _VERY_CLEAR = 1.96, 2.58
"""Standard errors above chance that luck reaches once in 40 times, and once in 200."""


class Grade(StrEnum):
    USEFUL = "useful"
    WEAK = "weak"
    NO_BETTER = "no-better"
    WORSE = "worse"
    UNTESTED = "untested"


_HEADLINES = {
    Grade.USEFUL: "Useful",
    Grade.WEAK: "Weak",
    Grade.NO_BETTER: "No better than guessing",
    Grade.WORSE: "Worse than guessing",
    Grade.UNTESTED: "Not tested",
}
_SEVERITIES = {Grade.USEFUL: Severity.NOTE, Grade.WEAK: Severity.CAUTION, Grade.UNTESTED: Severity.CAUTION}


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    advice: str
    """What the model can be trusted with, as a sentence."""
    doubtful: bool = False
    """The grade rests on an input that may be a leak."""

    @property
    def headline(self) -> str:
        return _HEADLINES[self.grade] + (", unless it is a leak" if self.doubtful else "")

    @property
    def beats_guessing(self) -> bool:
        return self.grade in (Grade.USEFUL, Grade.WEAK)

    @property
    def severity(self) -> Severity:
        return Severity.CAUTION if self.doubtful else _SEVERITIES.get(self.grade, Severity.SERIOUS)

    @property
    def notice(self) -> Notice:
        return Notice("verdict", f"Verdict: {self.headline.lower()}. {self.advice}", severity=self.severity)


def verdict_of(measures: ClassMeasures | AmountMeasures | None) -> Verdict:
    """None stands for a model that was not tested."""
    if measures is None:
        return Verdict(Grade.UNTESTED, "The model was not tested on unseen rows, so there is no honest figure for it.")
    return _of_classes(measures) if isinstance(measures, ClassMeasures) else _of_amounts(measures)


def ranks_above_chance(measures: ClassMeasures, errors: float = _CLEAR) -> bool:
    """The AUC is this many standard errors above that of a random ranking, by the Mann-Whitney test."""
    if measures.auc is None:
        return False
    hits, others = measures.actual, measures.rows - measures.actual
    return measures.auc > 0.5 + errors * math.sqrt(measures.design_effect * (measures.rows + 1) / (12 * hits * others))


def _of_classes(measures: ClassMeasures) -> Verdict:
    """A ranking counts too: where a class is rare, a good model may be right no more often than a guess is."""
    more_accurate = measures.rows >= _LEAST_ROWS and measures.interval[0] > measures.baseline
    if len(measures.confusion) == 2:
        useful = round(measures.auc or 0, 2) >= USEFUL_AUC and ranks_above_chance(measures, _VERY_CLEAR)
    else:
        useful = more_accurate and (measures.kappa or 0) >= USEFUL_KAPPA
    if useful and more_accurate:
        return Verdict(Grade.USEFUL, "The model predicts clearly better than guessing.")
    if useful:
        advice = "The model ranks rows well. Use it to pick the likeliest, not for a yes or no on each."
        return Verdict(Grade.USEFUL, advice)
    if more_accurate or ranks_above_chance(measures):
        flaw = "not by much" if len(measures.confusion) == 2 else "often mistakes one class for another"
        return Verdict(Grade.WEAK, f"The model beats guessing, but {flaw}. Use it only as a hint.")
    return _failed(measures.accuracy < measures.baseline, measures.rows)


def _of_amounts(measures: AmountMeasures) -> Verdict:
    if measures.advantage <= 0:
        return _failed(measures.model.rmse > 1.001 * measures.guess.rmse, measures.rows)
    if (measures.model.r_squared or 0) >= USEFUL_R_SQUARED:
        return Verdict(Grade.USEFUL, "The model estimates clearly better than guessing.")
    advice = "The model beats guessing and tells groups of rows apart, but says little about any one row."
    return Verdict(Grade.WEAK, advice)


def _failed(worse: bool, rows: int) -> Verdict:
    if rows < FEW_ROWS:
        advice = "Do not rely on the model yet: it was tested on too few rows to show that it works."
    else:
        advice = "Do not rely on the model. It needs more rows, or inputs that say more about the target."
    return Verdict(Grade.WORSE if worse else Grade.NO_BETTER, advice)
