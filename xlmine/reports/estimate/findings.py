"""What an estimator found, in sentences. They claim no more than the test rows support."""

import numpy as np

from xlmine.reports.classify.findings import spoken, strongest_inputs
from xlmine.reports.common.amounts import Amounts
from xlmine.reports.estimate.estimated import Estimated
from xlmine.stats.residuals import AmountMeasures

FEW_ROWS = 30
_ALMOST_PERFECT = 0.99
_WEAK = 0.1
_FAINT = 0.02
"""An input with less than this share of the strongest one's strength goes unnamed."""


def findings(trained: Estimated) -> list[str]:
    least = _FAINT * trained.influence.strengths.max()
    if not trained.validation:
        untested = "The model was not tested on unseen rows, so there is no honest figure for its errors."
        return [untested, *strongest_inputs(trained, least), *_highest_state(trained)]
    measures = trained.validation.measures
    tested = how_good(measures, trained.amounts, "On rows it has not seen, the model")
    return [*tested, *(strongest_inputs(trained, least) if measures.advantage > 0 else []), *_highest_state(trained)]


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


def cautions(measures: AmountMeasures, amounts: Amounts, leak_named: bool = False) -> list[str]:
    """What the test says against relying on the model. `leak_named`: an input is already suspected of leaking."""
    model, name, said = measures.model, amounts.column.name, []
    r_squared = model.r_squared or 0
    if measures.advantage <= 0:
        ahead = model.rmse < measures.guess.rmse and r_squared > 0
        verdict = "worse than" if measures.advantage < 0 else "not clearly better than" if ahead else "no better than"
        remedy = "Test it on more rows." if measures.rows < FEW_ROWS else "Try other inputs or another algorithm."
        said.append(
            f"The model is {verdict} always guessing the mean (RMSE {amounts.gap(model.rmse)} against "
            f"{amounts.gap(measures.guess.rmse)}), so do not rely on its estimates. {remedy}"
        )
    elif r_squared < _WEAK:
        said.append(
            f'The model beats guessing the mean, but only just: over {1 - _WEAK:.0%} of the variation in "{name}" '
            "is unexplained. It can tell groups of rows apart, but says little about any one row."
        )
    elif r_squared >= _ALMOST_PERFECT and not leak_named:
        said.append(
            f'The model is almost perfect, which often means a leak: "{name}" may be calculated from the inputs, or '
            "they from it. Leave out any input that is only known afterwards."
        )
    drift = 3 * model.residuals.std() / np.sqrt(measures.rows)
    if measures.rows >= FEW_ROWS and abs(model.bias) > max(drift, 0.2 * model.rmse, 1e-6 * amounts.spread):
        side = ("late", "early") if amounts.column.kind == "date" else ("high", "low")
        said.append(
            f"On the test rows the estimates run {amounts.gap(abs(model.bias))} too {side[model.bias < 0]}, on average."
        )
    if model.y.min() >= 0 and (below := np.mean(model.estimates < -0.01 * amounts.spread)) >= 0.01:
        said.append(
            f'{below:.0%} of the estimates are below 0, although "{name}" never is. A regression tree or nearest '
            "neighbours stays within the range that it has seen."
        )
    return said


def _highest_state(trained: Estimated) -> list[str]:
    """The sizeable group whose average is most clearly above the table's."""
    y, amounts = trained.examples.y, trained.amounts
    usual, size = float(y.mean()), len(y)
    groups = [
        ((mean - usual) / amounts.spread * np.sqrt(count), mean, each.states.column.name, state, count)
        for each in trained.averages
        for state, count, mean in zip(each.states.labels, each.states.counts, each.means, strict=True)
        if count >= max(10, 0.02 * size)
    ]
    # The best of many groups stands out a little by luck alone.
    if not groups or (best := max(groups))[0] < np.sqrt(2 * np.log(len(groups))) + 0.5:
        return []
    _, mean, name, state, count = best
    return [
        f"Where {name} is {spoken(state)} ({count:,} rows), {amounts.column.name} averages {amounts.text(mean)}, "
        f"against {amounts.text(usual)} in all rows."
    ]
