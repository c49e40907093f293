"""JSON as a column of cells: its hash, then its text in pieces."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from xlmine import catalog
from xlmine.errors import XlmineError
from xlmine.models.model import Model

PIECE = 32_000
MAX_CELLS = catalog.MAX_MODEL_CHARACTERS // PIECE + 2
_HASH = "sha256:"


def to_cells(text: str) -> list[str]:
    """`text` is JSON in ASCII. Its "_x" is respelled, because programs disagree on what _x0041_ in a cell means."""
    text = text.replace("_x", r"\u005fx")
    if len(text) > catalog.MAX_MODEL_CHARACTERS:
        raise XlmineError(
            f"This model takes {len(text):,} characters, and a workbook stores {catalog.MAX_MODEL_CHARACTERS:,} at "
            "most. Make it smaller (fewer trees, rows or inputs), or choose another algorithm."
        )
    return [_hash(text), *(text[start : start + PIECE] for start in range(0, len(text), PIECE))]


def from_cells(cells: Iterable[Any]) -> str:
    """The text that `to_cells` stored. `cells` are values, or rows of one value."""
    values = [cell[0] if isinstance(cell, list | tuple | np.ndarray) and len(cell) == 1 else cell for cell in cells]
    first, *pieces = [value for value in values if value not in (None, "")] or [None]
    text = "".join(map(str, pieces))
    if first != _hash(text):
        raise XlmineError(
            "The model's hidden cells on the Models sheet have been edited or cut short. Train the model again, or "
            "import it from an earlier copy of the workbook."
        )
    return text


def parse_model(cells: Iterable[Any]) -> Model:
    """The model in the cells of its defined name. The first of them changes whenever the model does."""
    return catalog.from_json(from_cells(cells))


def _hash(text: str) -> str:
    return _HASH + hashlib.sha256(text.encode(errors="replace")).hexdigest()
