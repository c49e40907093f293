"""Checked reading of a saved model's JSON, which may have been edited by anyone.

Every check raises ValueError; `catalog.from_json` turns that into the user's message.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

Json = dict[str, Any]
Shape = Sequence[int | None]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def typed(value: Any, kind: type | tuple[type, ...]) -> Any:
    require(isinstance(value, kind), f"unexpected {type(value).__name__}")
    return value


def texts(value: Any) -> tuple[str, ...]:
    return tuple(typed(item, str) for item in typed(value, list))


def floats(value: Any, shape: Shape, low: float = -np.inf, high: float = np.inf, blanks: bool = False) -> np.ndarray:
    """Finite numbers in `shape` (None: any length), within `low` and `high`. With `blanks`, null reads as NaN."""
    array = np.array(value, dtype=float)
    if array.size == 0 and array.ndim < len(shape):
        array = array.reshape([size or 0 for size in shape])
    fits = array.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True))
    require(fits, "a table of numbers has the wrong size")
    known = array[~np.isnan(array)] if blanks else array
    require(np.all(np.isfinite(known) & (known >= low) & (known <= high)), "a number is out of range")
    return array


def ints(value: Any, shape: Shape, low: int = 0, high: int = 2**53) -> np.ndarray:
    array = floats(value, shape, low, high)
    require(np.all(array == np.floor(array)), "a whole number has a fraction")
    return array.astype(np.int64)


def number(value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    return float(floats(value, (), low, high))


def whole(value: Any, low: int = 0, high: int = 2**53) -> int:
    return int(ints(value, (), low, high))


def plain(array: np.ndarray) -> list[Any]:
    """An array as JSON lists, with null for NaN."""
    if array.dtype.kind == "f" and np.isnan(array).any():
        return np.where(np.isnan(array), np.array(None), array).tolist()
    return array.tolist()
