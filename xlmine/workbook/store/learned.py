"""Which rows a model learned from, as a checksum of each: enough to know a row again, but not to rebuild it."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from xlmine import saved
from xlmine.data.columns import Column
from xlmine.data.encoding import encode

_ALIKE = 0.02
"""Where more than this share of the rows have a twin, a new row may well equal an old one by chance."""
_STORED = np.dtype("<u4")


@dataclass(frozen=True)
class LearnedRows:
    columns: list[str]
    """The inputs, then the target, that each checksum covers."""
    checksums: str
    """One of 32 bits for each row with an answer, sorted, in base 64."""
    key: str | None = None
    """Where many rows are alike in those columns: another, such as a customer number, that tells them apart."""
    keyed: str = ""
    """The checksums with the key taken in."""

    @classmethod
    def of(cls, frame: pd.DataFrame, inputs: Sequence[Column], target: Column) -> Self | None:
        """None where the table does not hold the model's columns under their own names."""
        columns = [column for column in inputs if column.name in frame]
        if not columns or target.name not in frame:
            return None
        rows = encode(frame, [*columns, target]).rows
        answered = ~rows.blank(-1)
        checksums = _checksums(rows.values)[answered]
        key = _best_key(frame.drop(columns=rows.names)) if _many_alike(checksums) else None
        if key is None:
            return cls(rows.names, _packed(checksums))
        return cls(rows.names, _packed(checksums), key, _packed(_with_key(checksums, frame[key][answered])))

    def check(self) -> None:
        saved.require(len(_unpacked(self.checksums)) and self.columns, "it lists no training rows")
        saved.require(self.key is None or len(_unpacked(self.keyed)), "it lists no training rows")

    def among(self, frame: pd.DataFrame, columns: Sequence[Column], own_table: bool) -> np.ndarray | None:
        """Whether the model learned from each row, or None if that cannot be told. `columns` are the model's.

        Of several equal rows, only as many count as it learned from. `own_table`: this is the table it was trained on.
        """
        by_name = {column.name: column for column in columns}
        if not all(name in frame and name in by_name for name in self.columns):
            return None
        checksums = _checksums(encode(frame, [by_name[name] for name in self.columns]).rows.values)
        stored = _unpacked(self.checksums)
        found = _matched(checksums, stored)
        holds_all = found.sum() == len(stored)
        if self.key in frame:
            by_key = _matched(_with_key(checksums, frame[self.key]), _unpacked(self.keyed))
            renumbered = own_table and holds_all and 2 * by_key.sum() < len(stored)
            return found if renumbered else by_key
        if _many_alike(stored) and not (own_table or holds_all):
            return None
        return found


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


def _best_key(others: pd.DataFrame) -> str | None:
    """The first column that has another value in most rows."""
    return next((str(name) for name in others if 2 * others[name].nunique() > len(others)), None)


def _matched(checksums: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """Pair rows off against the sorted `stored`, earlier rows first."""
    available = np.searchsorted(stored, checksums, "right") - np.searchsorted(stored, checksums, "left")
    earlier_twins = pd.Series(checksums).groupby(checksums).cumcount().to_numpy()
    return np.asarray(earlier_twins < available)


def _packed(checksums: np.ndarray) -> str:
    return base64.b64encode(np.sort(checksums).astype(_STORED).tobytes()).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text, validate=True), _STORED)
