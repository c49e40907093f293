"""What an estimator found, in sentences. They claim no more than the test rows support."""

import numpy as np

from xlmine.notices import Notice, Remedy, Severity
from xlmine.reports.common import key_influencers
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.common.findings import model_verdict, roughness, without_leaks
from xlmine.reports.common.summary_parts import IN_VERDICT
from xlmine.reports.common.verdict import FEW_ROWS, Grade, verdict_of
from xlmine.reports.estimate.estimated import Estimated
from xlmine.stats.residuals import AmountMeasures

_ALMOST_PERFECT = 0.99


def findings(trained: Estimated) -> list[str]:
    """The first is the verdict's notice."""
    verdict = model_verdict(trained)
    return [verdict.notice, *evidence(trained), *key_influencers.sentences(trained, verdict)]


def evidence(trained: Estimated) -> list[str]:
    """What the test showed."""
    if not trained.validation:
        return []

    def figures(measures: AmountMeasures) -> str:
        explained = "" if measures.model.r_squared is None else f" (R-squared {measures.model.r_squared:z,.3f})"
        return f"misses by {trained.amounts.gap(measures.model.mae)}{explained}"

    tested = how_good(trained.validation.measures, trained.amounts, "On rows it has not seen, it")
    return [*tested, *roughness(trained.validation.measures.rows), *without_leaks(trained, figures)]


def how_good(measures: AmountMeasures, amounts: Amounts, subject: str) -> list[str]:
    """`subject` starts the first sentence, and is followed by "misses"."""
    model, guess, name = measures.model, measures.guess, amounts.column.name
    said = [
        f'{subject} misses "{name}" by {amounts.gap(model.mae)} on average, against {amounts.gap(guess.mae)} from '
        "always guessing the mean."
    ]
    if model.r_squared is not None:
        share = model.r_squared if model.r_squared > 1 - 1e-9 else min(model.r_squared, 0.99)
        explains = f"{share:.0%}" if share >= 0.005 else "none"
        said.append(f"It explains {explains} of the variation (R-squared {model.r_squared:z,.3f}).")
    if measures.rows >= FEW_ROWS:
        said.append(f"Nine in ten estimates are within {amounts.gap(model.within(0.9))} of the truth.")
    return [said[0], " ".join(said[1:])][: len(said)]


def cautions(measures: AmountMeasures, amounts: Amounts, leak_named: bool = False) -> list[Notice]:
    """What the test says against relying on the model. `leak_named`: an input is already suspected of leaking."""
    model, name, said = measures.model, amounts.column.name, []
    if not (verdict := verdict_of(measures)).beats_guessing:
        sentence = (
            f"The model is {'worse' if verdict.grade is Grade.WORSE else 'no better'} than always guessing the mean "
            f"(RMSE {amounts.gap(model.rmse)} against {amounts.gap(measures.guess.rmse)}), so do not rely on its "
            "estimates."
        )
        said.append(Notice(IN_VERDICT, sentence, severity=Severity.SERIOUS))
    elif (model.r_squared or 0) >= _ALMOST_PERFECT and not leak_named:
        sentence = (
            f'The model is almost perfect, which often means a leak: "{name}" may be calculated from the inputs, or '
            "they from it."
        )
        remedy = Remedy("leave out any input that is only known afterwards", "ignore")
        said.append(Notice("almost-perfect", sentence, remedy, severity=Severity.SERIOUS))
    drift = 3 * model.residuals.std() / np.sqrt(measures.rows)
    if measures.rows >= FEW_ROWS and abs(model.bias) > max(drift, 0.2 * model.rmse, 1e-6 * amounts.spread):
        above, below = ("late", "early") if amounts.column.kind == "date" else ("high", "low")
        size, side = amounts.gap(abs(model.bias)), above if model.bias > 0 else below
        said.append(Notice("bias", f"On the test rows the estimates run {size} too {side}, on average."))
    if model.y.min() >= 0 and (negative := np.mean(model.estimates < -0.01 * amounts.spread)) >= 0.01:
        sentence = f'{negative:.0%} of the estimates are below 0, although "{name}" never is.'
        remedy = Remedy("use a regression tree, which stays within the range that it has seen", "algorithm", "cart")
        said.append(Notice("negative-estimates", sentence, remedy))
    return said
