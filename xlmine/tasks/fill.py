"""Fill: complete a partly filled column from its filled rows, on a copy of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xlmine import progress
from xlmine.data.selection import Selection, select
from xlmine.data.table import Reading
from xlmine.errors import XlmineError, counted, find, fold
from xlmine.models.history import ColumnHistory, History, unrepeated
from xlmine.notices import Notice, Remedy
from xlmine.reports.fill import filled
from xlmine.tasks.outcome import Outcome
from xlmine.training.filling.clues import gather_clues
from xlmine.training.filling.guessing import LEAST_EXAMPLES, Guesses, guess
from xlmine.training.inputs import default_reasons
from xlmine.workbook.interface import Source, Workbook
from xlmine.workbook.reading import read
from xlmine.workbook.store.derived import Ledger
from xlmine.workbook.store.models import Store

_FEW_NUMBERS = 10
_LESS_SURE = 0.15
_GIVE_AWAYS = ("score", "target-source", "binned")
"""Those of training's reasons for leaving a column out that hold here too."""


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
    telling = {other: why for other, why in default_reasons(table.frame, name).items() if why.code in _GIVE_AWAYS}
    clues = gather_clues(table.frame.drop(columns=name), labelled, request.inputs, request.ignore, telling)
    # A row that Prepare repeated would be tested on its own copy.
    known, blanks = np.flatnonzero(labelled & unrepeated(table.frame)), np.flatnonzero(~labelled)
    guesses = guess(clues, target, y, known, blanks)

    progress.report("Writing the sheet")
    done, *advice = filled.findings(target, guesses, clues.names)
    lines = [done, filled.verdict(target, guesses), *advice]
    doubts = [each for each in answers.warnings if each.code != "unlabelled"]
    warnings = [*table.warnings, *doubts, *_unlike_the_examples(guesses)]
    written = filled.build(table, target, answers.class_values, blanks, guesses, lines, warnings)
    changes, ledger = Store(book).add([written.sheet]), Ledger(book)
    ledger.add(changes.results[0], written.header_row, written.headers, _history(table.frame, name, written.added))
    book.apply(changes + ledger.changes())
    facts = {
        "source": table.address,
        "target": name,
        "filled": len(blanks),
        "examples": len(known),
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


def _history(frame: pd.DataFrame, target: str, added: Sequence[str]) -> History:
    """Of the new sheet's columns, so that no later model learns from a guess or takes its confidence for an input."""
    history, scores = History.of(frame), dict.fromkeys(added, ColumnHistory(score=True))
    scores[added[0]] = ColumnHistory(score=True, marks_guesses_of=target)
    return History({**history.columns, **scores}, history.spreads)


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
