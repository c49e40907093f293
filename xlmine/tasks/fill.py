"""Fill: complete a partly filled column from its filled rows, on a copy of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.selection import Selection, select
from xlmine.data.table import Reading
from xlmine.errors import XlmineError, counted, find, fold
from xlmine.models.history import ColumnHistory, History
from xlmine.notices import Notice, Remedy
from xlmine.reports.fill import filled
from xlmine.tasks.outcome import Outcome
from xlmine.training.filling.clues import gather_clues
from xlmine.training.filling.guessing import LEAST_EXAMPLES, Guesses, guess
from xlmine.training.inputs import SCORE
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.derived import Ledger
from xlmine.workbook.store.models import Store

_FEW_NUMBERS = 10
_LESS_SURE = 0.15


@dataclass(frozen=True, kw_only=True)
class FillRequest:
    target: str
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    inputs: Sequence[str] | str | None = None
    ignore: Sequence[str] | str = ()


def fill(book: Workbook, request: FillRequest) -> Outcome:
    table = read(book, request.source, request.reading, wanted=[request.target])
    name = find("column", request.target, table.frame.columns, f"in {table.address}")
    answers = _answers(table.frame[name], fold(name) in map(fold, request.reading.kinds))
    target, labelled = answers.examples.target, answers.labelled
    y = np.zeros(len(labelled), answers.examples.y.dtype)
    y[labelled] = answers.examples.y
    history = History.of(table.frame)
    scores = {other: SCORE for other in table.frame if history[other].score}
    clues = gather_clues(table.frame.drop(columns=name), labelled, request.inputs, request.ignore, scores)
    guesses = guess(clues, target, y, labelled)

    progress.report("Writing the sheet")
    done, *advice = filled.findings(target, guesses, clues.names)
    lines = [done, filled.verdict(target, guesses), *advice]
    doubts = [each for each in answers.warnings if each.code != "unlabelled"]
    warnings = [*table.warnings, *doubts, *_unlike_the_examples(guesses)]
    blanks = np.flatnonzero(~labelled)
    sheet, row, added = filled.build(table, target, answers.class_values, blanks, guesses, lines, warnings)
    changes, ledger = Store(book).add([sheet]), Ledger(book)
    # So that no later model takes "Confidence" for an input.
    ledger.add(changes.results[0], row, added, History(dict.fromkeys(added.values(), ColumnHistory(score=True))))
    book.apply(changes + ledger.changes())
    facts = {
        "source": table.address,
        "target": name,
        "filled": len(blanks),
        "examples": int(labelled.sum()),
        "inputs": clues.names,
        "excluded": clues.excluded,
        **filled.measures(target, guesses),
    }
    return Outcome(lines, warnings, facts, changes.results)


def _answers(column: pd.Series, kind_given: bool) -> Selection:
    """The target's filled rows. A few whole numbers that recur, such as ratings, are categories."""
    name, known = str(column.name), column.dropna()
    too_few = f"Fill learns from examples, so type at least {LEAST_EXAMPLES}, and a few of each kind."
    if len(known) < min(LEAST_EXAMPLES, len(column)):
        raise XlmineError(f'"{name}" is filled in {counted(len(known))}. {too_few}', code="few-examples")
    is_amount = column.dtype.kind in "iufM"
    if column.dtype.kind in "iuf" and not kind_given and (known % 1 == 0).all():
        is_amount = known.nunique() > min(_FEW_NUMBERS, len(known) / 3)
    # Only the target is judged here, so any other column will do as the input.
    other = f"not {name}"
    answers = select(column.to_frame().assign(**{other: 0}), name, [other], numeric_target=is_amount)
    if answers.labelled.all():
        partly = Remedy("choose a column that is partly filled", "target")
        raise XlmineError(f'"{name}" has no blank, so there is nothing to fill.', partly, code="nothing-to-fill")
    if len(answers.examples) < LEAST_EXAMPLES:
        raise XlmineError(f'"{name}" is known in {counted(len(answers.examples))}. {too_few}', code="few-examples")
    return answers


def _unlike_the_examples(guesses: Guesses) -> list[Notice]:
    if guesses.confidence is None or guesses.tested_confidence is None:
        return []
    sure, tested = guesses.confidence.mean(), guesses.tested_confidence.mean()
    if sure > tested - _LESS_SURE:
        return []
    sentence = (
        f"The blank rows are unlike the filled ones, so expect about {sure:.0%} of the guesses to be right. Fill in a "
        "few of the least confident yourself."
    )
    return [Notice("unlike-examples", sentence)]
