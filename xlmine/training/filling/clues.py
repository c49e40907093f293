"""What the other columns say about a row: ordinary inputs, and the words in columns of text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from xlmine import progress
from xlmine.data.columns import Column
from xlmine.data.encoding import learn
from xlmine.data.rows import Rows
from xlmine.data.selection import BY_USER, Names, find_columns
from xlmine.data.usable_columns import IDENTIFIER, reason, why_unfit
from xlmine.errors import XlmineError
from xlmine.notices import Notice, Remedy

_FEW_LABELS = 8
_MOST_FRAGMENTS = 30_000
_LONGEST_TEXT = 500
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_ONLY_WITH_ANSWERS = reason("only-with-answers", "Blank in the rows to fill, so it can say nothing about them")


@dataclass(frozen=True, eq=False)
class Clues:
    rows: Rows
    """The ordinary inputs, for every row of the table. There may be none."""
    words: sparse.csr_array | None
    """Rows x the words, and fragments of words, of all the text columns."""
    text_columns: list[str]
    excluded: dict[str, Notice]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.text_columns, *self.rows.names]))


def gather_clues(
    frame: pd.DataFrame, labelled: np.ndarray, inputs: Names | None, ignore: Names, reasons: Mapping[str, Notice]
) -> Clues:
    """`frame` is typed and lacks the target. `reasons` leave columns out, unless they are named among the `inputs`."""
    names = list(frame.columns)
    chosen = set(names if inputs is None else find_columns(inputs, names)) - set(find_columns(ignore, names))
    excluded = {name: BY_USER for name in names if name not in chosen}
    ordinary: list[tuple[Column, np.ndarray]] = []
    texts: dict[str, sparse.csr_array] = {}
    for name in (name for name in names if name in chosen):
        progress.report(f"Reading {name}")
        column, values = learn(frame[name])
        unfit, blank = why_unfit(frame[name], column, values), frame[name].isna().to_numpy()
        if inputs is None and name in reasons:
            excluded[name] = reasons[name]
        elif blank[~labelled].all() and blank[labelled].mean() < 0.5:
            excluded[name] = _ONLY_WITH_ANSWERS
        else:
            if _is_text(column, unfit) and (words := _words(*learn(frame[name], categorical=True))) is not None:
                texts[name] = words
            if not unfit or (inputs is not None and name not in texts and column.is_numeric):
                ordinary.append((column, values))
            elif name not in texts:
                excluded[name] = unfit
    if not (ordinary or texts):
        raise XlmineError("No other column says anything about the rows.", Remedy("choose columns that do", "inputs"))
    rows = Rows(tuple(column for column, _ in ordinary), tuple(values for _, values in ordinary), len(frame))
    return Clues(rows, sparse.hstack(list(texts.values()), "csr") if texts else None, list(texts), excluded)


def _is_text(column: Column, unfit: Notice | None) -> bool:
    """Descriptions, and identifiers too: the rows to fill often belong to the same customers as the filled ones."""
    if column.is_numeric:
        return unfit is not None and unfit.code == IDENTIFIER
    return len(column.levels) > (2 if unfit else _FEW_LABELS)


def _words(column: Column, codes: np.ndarray) -> sparse.csr_array | None:
    """Rows x features: each text's words, their fragments, and the text itself if it recurs. None if all are alike."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # Digits in a description are mostly dates and references, which mean nothing in the next row.
    texts = [_NOT_LETTERS.sub(" ", level[:_LONGEST_TEXT].casefold()).strip() for level in column.levels]
    parts = []  # Each is levels x features.
    if len(set(texts)) > 1:
        by_word = TfidfVectorizer(analyzer=str.split, max_features=_MOST_FRAGMENTS, binary=True)
        # Fragments match other spellings, cut-off names, and scripts without spaces.
        by_fragment = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), max_features=_MOST_FRAGMENTS, binary=True)
        parts = [progress.interruptible(each.fit_transform, texts) for each in (by_word, by_fragment)]
    recurring = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=len(texts)) > 1)
    if len(recurring):
        parts.append(sparse.eye_array(len(texts), format="csc")[:, recurring])
    if not parts:
        return None
    by_level = sparse.hstack(parts, "csr")
    blank = sparse.csr_array((1, by_level.shape[1]))
    return sparse.csr_array(sparse.vstack([by_level, blank], "csr"))[np.where(codes < 0, len(texts), codes)]
