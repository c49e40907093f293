"""What to score and how, and the choices that do not go together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xlmine.data.table import Reading
from xlmine.errors import XlmineError
from xlmine.notices import Notice, Remedy
from xlmine.quantities import parse_count_or_share
from xlmine.scoring.matching import match_columns as match_columns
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

AS_VALUES = Remedy("score as values", "form", "values")
AS_FORMULAS = Remedy("score as ordinary formulas", "form", "formulas")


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

    def obstacles(self) -> list[Notice]:
        """The choices that rule each other out."""
        found = []
        if self.top and self.place == "beside":
            sentence = "The top rows are a list of their own, so they go on a new sheet."
            found.append(Notice("top-beside", sentence, Remedy("leave out the top", "top")))
        if self.top and self.form != "values":
            found.append(Notice("top-live", "The top rows are a fixed list.", AS_VALUES))
        if self.complete_only and self.form != "values":
            found.append(Notice("unscored-live", "Only values can leave rows unscored.", AS_VALUES))
        if self.form == "functions" and self.model_file:
            sentence = "Worksheet functions need the model in this workbook, so import it with Models first."
            found.append(Notice("functions-elsewhere", sentence, AS_FORMULAS))
        if self.form == "functions" and self.cutoff is not None:
            sentence = "Worksheet functions follow the model's own rule, not a cut-off chosen when scoring."
            found.append(Notice("functions-cutoff", sentence, AS_FORMULAS))
        return found


def top_count(top: str, rows: int) -> int:
    """How many of `rows` the "100" or "10%" in `top` asks for."""
    try:
        asked = parse_count_or_share("The top", top)
    except XlmineError:
        raise XlmineError(
            f'The top must be a number of rows or a share of them, such as 100 or 10%, not "{top}".'
        ) from None
    return min(asked, rows) if isinstance(asked, int) else math.ceil(round(rows * asked, 9))
