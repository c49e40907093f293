"""Stored data, which anyone may have edited: dataclasses to JSON and back.

A stored thing is a dataclass whose fields are its JSON keys. `read` has msgspec check each value against the field's
annotation. Sizes and indexes, which no type can state, are then checked by the class itself:

    @dataclass(frozen=True)
    class Steps:
        column: saved.Count
        cuts: saved.Floats
        remarks: tuple[str, ...] = saved.unsaved(())

        def check(self, columns: Sequence[Column]) -> None:
            saved.require(self.column < len(columns), "a step has no column")
            saved.shaped(self.cuts, [None], low=0)

Every check raises ValueError, which the caller turns into the user's message.
"""

from collections.abc import Sequence
from dataclasses import MISSING, field, fields, is_dataclass
from functools import cache, partial
from typing import Annotated, Any, ClassVar, TypeVar, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

T = TypeVar("T")
Json = dict[str, Any]
Shape = Sequence[int | None]

Count = Annotated[int, Meta(ge=0, le=2**53)]
"""A count, or a position."""
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
Floats = np.ndarray[Any, np.dtype[np.float64]]
"""Null reads as NaN, which `shaped` refuses unless it is told to allow blanks."""
Ints = np.ndarray[Any, np.dtype[np.int64]]


class Tagged:
    """The base of several stored dataclasses. The JSON key `tag` holds the `kind` of the one that it is."""

    tag: ClassVar[str]
    kind: ClassVar[str]

    @classmethod
    def variants(cls) -> dict[str, type[Any]]:
        """The subclasses, by their kind."""
        found = {cls.kind: cls} if "kind" in vars(cls) else {}
        for subclass in cls.__subclasses__():
            found |= subclass.variants()
        return found


def unsaved(default: Any = MISSING) -> Any:
    """Declare a field that `write` leaves out. `read` takes it from its `given` values, or else from `default`."""
    return field(default=default, metadata={"unsaved": True})


def write(value: Any) -> Any:
    """As plain JSON data. NaN in an array becomes null."""
    if isinstance(value, np.ndarray):
        return plain(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple | list):
        return [write(item) for item in value]
    if isinstance(value, dict):
        return {key: write(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    data = {each.name: write(getattr(value, each.name)) for each in fields(value) if not each.metadata.get("unsaved")}
    return {value.tag: value.kind, **data} if isinstance(value, Tagged) else data


def read(kind: type[T], data: Any, /, **given: Any) -> T:
    """The `kind` that `data` describes. Fields named in `given`, at any depth, take those values instead."""
    if not is_dataclass(kind):
        try:
            return msgspec.convert(data, kind, dec_hook=partial(_read_custom, given))
        except msgspec.ValidationError as problem:
            raise ValueError(str(problem)) from None
    require(isinstance(data, dict), f"a {kind.__name__} is malformed")
    values = {}
    for each in fields(kind):
        if each.name in given:
            values[each.name] = given[each.name]
        elif each.name in data and not each.metadata.get("unsaved"):
            values[each.name] = read(_annotations(kind)[each.name], data[each.name], **given)
        else:
            require(each.default is not MISSING or each.default_factory is not MISSING, f'"{each.name}" is missing')
    return kind(**values)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def shaped(array: np.ndarray, shape: Shape, low: float = -np.inf, high: float = np.inf, blanks: bool = False) -> None:
    """Require this shape (None: any length), and finite numbers from `low` to `high`. `blanks` allows NaN."""
    fits = array.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True))
    require(fits, "a table of numbers has the wrong size")
    known = array[~np.isnan(array)] if blanks else array
    require(np.all(np.isfinite(known) & (known >= low) & (known <= high)), "a number is out of range")


def plain(array: np.ndarray) -> list[Any]:
    """An array as JSON lists, with null for NaN."""
    if array.dtype.kind == "f" and np.isnan(array).any():
        return np.where(np.isnan(array), np.array(None), array).tolist()
    return array.tolist()


@cache
def _annotations(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _read_custom(given: Json, kind: Any, data: Any) -> Any:
    """What msgspec does not know: arrays, and tagged dataclasses."""
    if isinstance(kind, type) and issubclass(kind, Tagged):
        variant = kind.variants().get(read(dict, data).get(kind.tag))
        require(variant, f"a {kind.__name__} is of an unknown kind")
        return read(variant, data, **given)  # type: ignore[arg-type]
    array = np.array(read(list, data), dtype=float)
    if kind != Ints:
        return array
    require(np.all((array == np.floor(array)) & (np.abs(array) <= 2**53)), "a whole number is malformed")
    return array.astype(np.int64)


def typed(value: Any, kind: type | tuple[type, ...]) -> Any:
    require(isinstance(value, kind), f"unexpected {type(value).__name__}")
    return value


def texts(value: Any) -> tuple[str, ...]:
    return tuple(typed(item, str) for item in typed(value, list))


def floats(value: Any, shape: Shape, low: float = -np.inf, high: float = np.inf, blanks: bool = False) -> np.ndarray:
    array = np.array(value, dtype=float)
    if array.size == 0 and array.ndim < len(shape):
        array = array.reshape([size or 0 for size in shape])
    shaped(array, shape, low, high, blanks)
    return array


def ints(value: Any, shape: Shape, low: int = 0, high: int = 2**53) -> np.ndarray:
    array = floats(value, shape, low, high)
    require(np.all(array == np.floor(array)), "a whole number has a fraction")
    return array.astype(np.int64)


def number(value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    return float(floats(value, (), low, high))


def whole(value: Any, low: int = 0, high: int = 2**53) -> int:
    return int(ints(value, (), low, high))
