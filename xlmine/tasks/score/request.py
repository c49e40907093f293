"""What to score and how, and which of a table's columns feeds each of a model's inputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from xlmine.data.labels import letters
from xlmine.data.table import Reading
from xlmine.errors import XlmineError, find, fold, listing
from xlmine.workbook.interface import Source

FORMS = ("values", "formulas", "functions")
PLACES = ("sheet", "beside")
REPEATS = ("auto", "all", "keys", "none")
PROFIT = "profit"
"""As a cut-off: the one that earns most on the model's Profit sheet."""

OUTPUTS = {
    "classify": {
        "prediction": "Predicted class",
        "confidence": "Confidence",
        "probabilities": "Probability of each class",
        "rank": "Rank",
        "decile": "Decile",
        "reason": "Reason for the score",
        "notes": "Notes on blank, new and out-of-range inputs",
    },
    "estimate": {
        "prediction": "Predicted value",
        "rank": "Rank",
        "decile": "Decile",
        "reason": "Reason for the score",
        "notes": "Notes on blank, new and out-of-range inputs",
    },
    "cluster": {
        "prediction": "Cluster",
        "distance": "Distance from the cluster's centre",
        "reason": "Reason for the cluster",
        "notes": "Notes on blank, new and out-of-range inputs",
    },
}
"""A model's task -> the outputs it can give, with their labels, in the order of their columns."""
OPTIONAL = ("reason", "notes")
"""Outputs that are off unless asked for."""


@dataclass(frozen=True, kw_only=True)
class ScoreRequest:
    source: Source = field(default_factory=Source)
    reading: Reading = field(default_factory=Reading)
    model: str | None = None
    """None: the newest."""
    model_file: str | None = None
    """The workbook or JSON file that holds the model, if it is not in this workbook."""
    matching: Mapping[str, str | None] = field(default_factory=dict)
    """Input -> the column that feeds it, or None to take it as blank. Other inputs are matched by name."""
    outputs: Sequence[str] | None = None
    """Keys of `OUTPUTS`. None: all but the `OPTIONAL`, with notes where a row holds a value new to the model."""
    extras: Sequence[str] = ()
    """Outputs to add to those."""
    top: str | None = None
    """"100" or "10%": list only the best rows, best first, on a new sheet."""
    place: str = "sheet"
    form: str = "values"
    repeat: str = "auto"
    """Which source columns a new sheet repeats; "auto" is all of them, but only keys for a large table."""
    cutoff: float | str | None = None
    """The probability from which the class of interest is predicted, or `PROFIT`. None: the model's own rule."""
    spss_names: bool = False
    drift: bool | None = None
    """Whether to write the Drift sheet. None: when there are enough rows to tell."""
    complete_only: bool = False
    """Leave a row unscored if any of its inputs is blank or new to the model."""


def top_count(top: str, rows: int) -> int:
    """How many of `rows` the "100" or "10%" in `top` asks for."""
    text = top.replace(" ", "")
    try:
        if text.endswith("%") and 0 < (share := float(text[:-1].replace(",", "."))) <= 100:
            return math.ceil(round(rows * share / 100, 9))
        if (count := int(text.replace(",", ""))) > 0:
            return min(count, rows)
    except ValueError:
        pass
    raise XlmineError(f'The top must be a number of rows or a share of them, such as 100 or 10%, not "{top}".')


def match_columns(
    inputs: Sequence[str], headers: Sequence[str], given: Mapping[str, str | None] | None = None
) -> dict[str, str | None]:
    """Each input's column: the one `given`, else the one of its name, else None.

    Letter case, spaces and punctuation count only where they tell columns apart: "yearly_income" is "Yearly Income".
    """
    matches: dict[str, str | None] = {
        find("input", name, inputs, "in this model"): find("column", column, headers) if column else None
        for name, column in (given or {}).items()
    }
    forms: tuple[Callable[[str], str], ...] = (str, fold, letters)
    taken: set[str] = set()
    for form in forms:
        free: dict[str, list[str]] = {}
        for header in headers:
            if header not in taken:
                free.setdefault(form(header), []).append(header)
        for name in inputs:
            if name not in matches and form(name) and len(alike := free.pop(form(name), [])) == 1:
                matches[name] = alike[0]
                taken.add(alike[0])
    return {name: matches.get(name) for name in inputs}


def require_matches(
    inputs: Sequence[str], headers: Sequence[str], given: Mapping[str, str | None], where: str
) -> dict[str, str | None]:
    """As `match_columns`, but an input is blank only if the user said so."""
    matches = match_columns(inputs, headers, given)
    settled = {find("input", name, inputs) for name in given}
    missing = [name for name, column in matches.items() if column is None and name not in settled]
    if missing:
        spare = {fold(header): header for header in headers if header not in matches.values()}
        near = [spare[name] for name in get_close_matches(fold(missing[0]), spare, n=1)]
        raise XlmineError(
            f"The model needs the column{'s' * (len(missing) > 1)} {listing(missing)}, which {where} does not have. "
            + "".join(f'Is "{missing[0]}" the column "{name}"? ' for name in near)
            + f'Match it to a column (--match "{missing[0]}={near[0] if near else "COLUMN"}"), '
            f'or score it as blank (--match "{missing[0]}=").'
        )
    if not any(matches.values()):
        raise XlmineError("No input has a column, so every row would get the same score. Match at least one.")
    return matches
