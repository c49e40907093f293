"""Telling from a table's columns how it holds its baskets."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from xlmine.data.columns import UNTICKED, Column
from xlmine.data.encoding import learn
from xlmine.data.rows import Rows
from xlmine.errors import fold

_YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔", "ja", "oui", "sí", "si", "sim", "да", "是"}
_NO = {"no", "n", "false", "f", "0", "-", "?", "nein", "nee", "non", "não", "нет", "否", UNTICKED}
ORDER_NAMES = re.compile("order|transaction|basket|invoice|receipt|ticket|bill", re.IGNORECASE)
_ITEM_NAMES = re.compile("item|product|article|description|sku", re.IGNORECASE)
_PRICE_NAMES = re.compile("price|preis|prix|precio", re.IGNORECASE)
_QUANTITY_NAMES = re.compile(r"quantit|qty|^units$|menge|anzahl|cantidad", re.IGNORECASE)


def read_columns(frame: pd.DataFrame, names: Sequence[str], categorical: bool = False) -> Rows:
    read = [learn(frame[name], categorical) for name in names]
    return Rows(tuple(column for column, _ in read), tuple(values for _, values in read), len(frame))


def item_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that are items in themselves."""
    return list(yes_no_columns(read_columns(frame, list(frame.columns))))


def yes_no_columns(rows: Rows) -> dict[str, np.ndarray]:
    """Where each yes/no column says yes. In a table that is mostly quantities, any amount above 0 is a yes."""
    bought = {
        column.name: values > 0
        for column, values in zip(rows.columns, rows.values, strict=True)
        if column.kind == "numeric" and _could_be_quantities(values)
    }
    quantities = 2 * len(bought) > len(rows.columns) and np.mean([some.mean() for some in bought.values()]) < 2 / 3
    marks = {}
    for column, values in zip(rows.columns, rows.values, strict=True):
        if column.kind == "numeric":
            purchases = np.nan_to_num(values).clip(0) if column.name in bought else values
            if (quantities and column.name in bought) or np.isin(purchases, (0, 1)).all():
                marks[column.name] = values > 0
        elif not column.is_numeric and (yes := _yes_levels(column)) is not None:
            marks[column.name] = np.isin(values, yes)
    return marks


def _could_be_quantities(values: np.ndarray) -> bool:
    """Some rows have none, and returns do not outnumber purchases."""
    purchases, returns = np.count_nonzero(values > 0), np.count_nonzero(values < 0)
    return bool(purchases + returns < len(values) and returns <= purchases)


def _yes_levels(column: Column) -> list[int] | None:
    """A column may also mark its rows with its own name."""
    said = [fold(level) for level in column.levels]
    yes = _YES | {fold(column.name)}
    return [code for code, word in enumerate(said) if word in yes] if set(said) <= yes | _NO else None


def likely_columns(frame: pd.DataFrame, order: str | None = None) -> tuple[str, str] | None:
    """The columns of orders and of items, if the table seems to have a row for each item of an order."""
    distinct = {str(name): series.nunique() for name, series in frame.items()}
    if not (order := order or _likely_order(frame, distinct)):
        return None
    items = [
        name
        for name, count in distinct.items()
        if count > 2
        and (frame[name].dtype.kind == "O" or _ITEM_NAMES.search(name) or len(distinct) == 2)
        and frame.groupby(order, observed=True)[name].nunique().max() > 1
    ]
    if not items:
        return None
    return order, max(items, key=lambda n: (frame[n].dtype.kind == "O", bool(_ITEM_NAMES.search(n)), distinct[n]))


def _likely_order(frame: pd.DataFrame, distinct: dict[str, int]) -> str | None:
    """A column whose values repeat a few times each, and that is named like an order or keeps its rows together."""

    def in_runs(name: str) -> bool:
        runs = np.count_nonzero(np.diff(pd.factorize(frame[name])[0], prepend=-2))
        return distinct[name] > max(2, 0.9 * runs)

    repeating = [name for name, count in distinct.items() if 2 <= count < len(frame) and count > len(frame) / 200]
    orders = [name for name in repeating if ORDER_NAMES.search(name) or in_runs(name)]
    return max(orders, key=lambda name: (bool(ORDER_NAMES.search(name)), distinct[name]), default=None)


def likely_price(numeric: Iterable[str]) -> str | None:
    """Among the names of columns of numbers."""
    return next(filter(_PRICE_NAMES.search, numeric), None)


def likely_quantity(numeric: Iterable[str]) -> str | None:
    return next(filter(_QUANTITY_NAMES.search, numeric), None)
