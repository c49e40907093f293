"""What a scoring run found, and what was doubtful about its rows, in sentences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlmine.data.encoding import label
from xlmine.errors import listing
from xlmine.models.classifier import Classifier
from xlmine.models.estimator import Estimator
from xlmine.reports.common.amounts import Amounts
from xlmine.scoring.drift import Drift
from xlmine.scoring.notes import impossible
from xlmine.scoring.reasons import cluster_labels
from xlmine.scoring.scores import Scores
from xlmine.tasks.outcome import Outcome
from xlmine.tasks.score.layout import Run

_MOST_LISTED = 6
_HONESTLY = "That is the sum of the probabilities, so it is only as good as they are."
_FLATTERED = "The model learned from these rows, so it may fit them better than it will fit new ones."


def findings(run: Run) -> Outcome:
    found = _of_scores(run)
    return replace(found, lines=[*found.lines, _FLATTERED]) if _learned_from(run) else found


def _of_scores(run: Run) -> Outcome:
    scores, model = run.scores, run.scores.model
    top = len(run.rows) if run.request.top else None
    if isinstance(model, Classifier):
        return _of_classes(scores, model, top)
    if model.task == "cluster":
        counts = _counts(scores, cluster_labels(model))
        return Outcome([f"Assigned {_tally(counts)}."], facts={"clusters": counts})
    assert isinstance(model, Estimator)
    values = scores.answer
    show = Amounts.of(model.target, np.append(values, model.mean)).text
    lines = [f"The estimates run from {show(values.min())} to {show(values.max())}, and average {show(values.mean())}."]
    if top:
        lines += [f"The top {top:,} average {show(values[scores.order[:top]].mean())}.", *_tie(scores, top)]
    return Outcome(lines, facts={"mean": float(values.mean()), "top": top})


def _of_classes(scores: Scores, model: Classifier, top: int | None) -> Outcome:
    wanted, counts = model.classes[model.positive], _counts(scores, model.classes)
    whole = float(scores.merit.sum())
    expected = float(scores.merit[scores.order[:top]].sum())
    if top:
        lines = [
            f'Expect about {_about(expected)} "{wanted}" in the top {top:,} ({expected / top:.0%}), against '
            f"{_about(whole * top / len(scores))} in as many rows picked at random.",
            _HONESTLY,
            *_tie(scores, top),
        ]
    else:
        rule = "Predicted" if model.cutoff is None else f"With a cut-off of {model.cutoff:.1%}, predicted"
        lines = [f"{rule} {_tally(counts)}.", f'Expect about {_about(whole)} "{wanted}" in all. {_HONESTLY}']
    warnings = []
    if not counts[wanted]:
        advice = "Go by the ranking instead: list the top rows (--top 10%), or lower the cut-off (--cutoff 0.2)."
        if top:
            advice = "Go by this ranking instead: these rows are the likeliest."
        if len(scores) > 1 and np.ptp(scores.merit) == 0:
            advice = "Every row has that same probability, so the ranking tells nothing either."
        warnings.append(
            f'No row is predicted to be "{wanted}": its highest probability is {scores.merit.max():.1%}. {advice}'
        )
    facts = {"positive": wanted, "predicted": counts, "expected": expected, "top": top, "cutoff": model.cutoff}
    return Outcome(lines, warnings, facts)


def _counts(scores: Scores, labels: Sequence[str]) -> dict[str, int]:
    return dict(zip(labels, np.bincount(scores.chosen, minlength=len(labels)).tolist(), strict=True))


def _tally(counts: dict[str, int]) -> str:
    ordered = sorted(((name, count) for name, count in counts.items() if count), key=lambda pair: -pair[1])
    rest = sum(count for _, count in ordered[_MOST_LISTED:])
    *most, last = [f'"{name}" for {rows_text(count)}' for name, count in ordered[:_MOST_LISTED]] + [
        f"others for {rows_text(rest)}"
    ] * bool(rest)
    return " and ".join(filter(None, [", ".join(most), last]))


def _about(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.1f}"


def rows_text(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _tie(scores: Scores, top: int) -> list[str]:
    """Say so if the list ends among rows that are equally good."""
    ordered = scores.merit[scores.order]
    left_out = int((ordered[top:] == ordered[top - 1]).sum())
    return [f"The list ends in a tie, and leaves out {rows_text(left_out)} as good as the last one."] * bool(left_out)


def _learned_from(run: Run) -> bool:
    """Whether these are the training rows of a model that has a target, and none besides."""
    home, model = run.found.home, run.scores.model
    if not home or run.request.model_file or model.task == "cluster":
        return False
    return home[1].recipe.get("address") == run.table.address and model.trained_on == len(run.table.frame)


def doubts(run: Run, drifts: Sequence[Drift]) -> list[str]:
    scores, model, warnings = run.scores, run.scores.model, []
    encoded = scores.encoded
    for index, (column, unseen) in enumerate(zip(model.inputs, encoded.unseen, strict=True)):
        name = run.matches[column.name]
        if name and unseen.any():
            cells = run.table.cells[name]
            examples = listing(dict.fromkeys(label(cells[row]) for row in np.flatnonzero(unseen).tolist()), 3)
            what = {"numeric": "no number", "date": "no date"}.get(column.kind, "a value that training did not see")
            warnings.append(
                f'In {rows_text(int(unseen.sum()))}, "{name}" holds {what} ({examples}), which counts as blank.'
            )
        elif name and len(unseen) > 1 and encoded.rows.blank(index).all():
            warnings.append(f'"{name}" is blank in every row.')
    if count := int(impossible(model, encoded).sum()):
        warnings.append(
            f"In {rows_text(count)}, the values are impossible under every class, so the classes' overall shares are "
            "given. Train with laplace above 0 to avoid this."
        )
    if count := int((~scores.scored).sum()):
        warnings.append(f"Left unscored for having a blank or new input: {rows_text(count)}.")
    if high := [drift for drift in drifts if drift.level == "High" and run.matches[drift.name]]:
        warnings.append(
            f"High drift in {listing(drift.name for drift in high)} (population stability index up to "
            f"{high[0].index:.2f}). These rows differ from the training rows, so the scores may be less accurate "
            "than the model's test said. Check the data, or retrain."
        )
    return warnings
