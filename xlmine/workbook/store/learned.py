"""Which rows a model learned from, as a checksum of each: enough to know a row again, but not to rebuild it."""

import base64
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.encoding import encode
from xlmine.data.rows import Rows
from xlmine.models import lineage
from xlmine.models.history import in_original_units
from xlmine.models.model import Model

_ALIKE = 0.02
"""Where more than this share of the rows have a twin, a new row may well equal an old one by chance."""
_STORED = np.dtype("<u4")


@dataclass(frozen=True)
class LearnedRows:
    checksums: str
    """One of 32 bits for each row with an answer, sorted, in base 64.

    It covers the target and the values that the predictor sees, which are the same for a raw row and a prepared one.
    """
    key: str | None = None
    """Where many rows are alike in those: another column, such as a customer number, that tells them apart."""
    keyed: str = ""
    """The checksums with the key taken in."""

    @classmethod
    def of(cls, model: Model, frame: pd.DataFrame) -> Self | None:
        """For a model of a target, and the table that it was trained on."""
        features, truth = as_seen_by(model, frame)
        answered = ~truth.blank(0)
        if not answered.any():
            return None
        checksums = _checksums([*features.values, *truth.values])[answered]
        used = {column.name for column in (*model.inputs, *features.columns, *truth.columns)}
        key = _best_key(frame, used) if _many_alike(checksums) else None
        if key is None:
            return cls(_packed(checksums))
        return cls(_packed(checksums), key, _packed(_with_key(checksums, frame[key][answered])))

    def check(self) -> None:
        saved.require(len(_unpacked(self.checksums)), "it lists no training rows")
        saved.require(self.key is None or len(_unpacked(self.keyed)), "it lists no training rows")

    def among(self, frame: pd.DataFrame, features: Rows, truth: Rows, own_table: bool) -> np.ndarray | None:
        """Whether the model learned from each row of a frame, or None if that cannot be told.

        Of several equal rows, only as many count as it learned from. `own_table`: this is the table it was trained on.
        """
        checksums, stored = _checksums([*features.values, *truth.values]), _unpacked(self.checksums)
        found = _matched(checksums, stored)
        holds_all = found.sum() == len(stored)
        if self.key in frame:
            by_key = _matched(_with_key(checksums, frame[self.key]), _unpacked(self.keyed))
            renumbered = own_table and holds_all and 2 * by_key.sum() < len(stored)
            return found if renumbered else by_key
        if _many_alike(stored) and not (own_table or holds_all):
            return None
        return found


def as_seen_by(model: Model, frame: pd.DataFrame) -> tuple[Rows, Rows]:
    """What the predictor is given for each row of a frame that has the model's columns, and the true answers."""
    model = lineage.for_frame(model, frame)
    assert model.target
    return model.pipeline.apply(model.read(frame)), encode(in_original_units(frame)[0], [model.target]).rows


def _checksums(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Shape (rows,). Numbers count to seven digits, since a spreadsheet program may change the last when it saves."""
    checksums = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        with np.errstate(over="ignore"):
            # Adding 0 turns -0 into 0, and every NaN is given the same bits.
            rounded = np.where(np.isnan(values), np.nan, values + 0.0).astype(np.float32)
        checksums = _mixed(checksums ^ rounded.view(np.uint32).astype(np.uint64))
    return checksums.astype(_STORED)


def _with_key(checksums: np.ndarray, key: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(key):
        bits = key.to_numpy(float, na_value=np.nan).view(np.uint64)
    elif pd.api.types.is_datetime64_any_dtype(key):
        bits = key.dt.round("s").to_numpy("datetime64[s]").view(np.uint64)
    else:
        bits = pd.util.hash_array(key.astype(object).map(str).to_numpy(object), categorize=False)
    return _mixed(_mixed(bits) ^ checksums.astype(np.uint64)).astype(_STORED)


def _mixed(bits: np.ndarray) -> np.ndarray:
    """The SplitMix64 step: each bit of the result depends on every bit given."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _many_alike(checksums: np.ndarray) -> bool:
    return bool(pd.Series(checksums).duplicated(keep=False).mean() > _ALIKE)


def _best_key(frame: pd.DataFrame, used: Collection[str]) -> str | None:
    """The first column that the model does not use and that has another value in most rows."""
    return next((str(name) for name in frame if name not in used and 2 * frame[name].nunique() > len(frame)), None)


def _matched(checksums: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """Pair rows off against the sorted `stored`, earlier rows first."""
    available = np.searchsorted(stored, checksums, "right") - np.searchsorted(stored, checksums, "left")
    earlier_twins = pd.Series(checksums).groupby(checksums).cumcount().to_numpy()
    return np.asarray(earlier_twins < available)


def _packed(checksums: np.ndarray) -> str:
    return base64.b64encode(np.sort(checksums).astype(_STORED).tobytes()).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text, validate=True), _STORED)
