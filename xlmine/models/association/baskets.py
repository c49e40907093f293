"""A table as baskets of items, whichever way it is laid out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from xlmine.data.columns import Column
from xlmine.data.encoding import learn
from xlmine.data.rows import Rows
from xlmine.data.selection import Names, find_columns
from xlmine.errors import XlmineError, find, fold, listing
from xlmine.prepare.binning import fit_bins

RANGES = 3
"""How many items a column of numbers gives."""
_YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔", "ja", "oui", "sí", "si", "sim", "да", "是"}
_NO = {"no", "n", "false", "f", "0", "-", "?", "nein", "nee", "non", "não", "нет", "否"}
_ORDER_NAMES = re.compile("order|transaction|basket|invoice|receipt|ticket|bill", re.IGNORECASE)
_ITEM_NAMES = re.compile("item|product|article|description|sku", re.IGNORECASE)

Found = tuple[Sequence[str], np.ndarray]
"""The items that one column can give, and each row's as a position among them, or -1."""


@dataclass(frozen=True, eq=False)
class Baskets:
    items: list[str]
    """The commonest first."""
    holds: sparse.csr_array
    """Booleans: a row for each basket, a column for each item."""
    layout: str
    """How the table was understood, for people."""
    excluded: dict[str, str]
    warnings: list[str]

    def __len__(self) -> int:
        return self.holds.shape[0]

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.holds.indptr)


def from_named_items(frame: pd.DataFrame, items: Sequence[str], transaction: str | None = None) -> Baskets:
    """The cells of the `items` columns are items. Rows of one `transaction` are one basket; without one, each is."""
    names = list(dict.fromkeys(find("column", name, frame.columns) for name in items))
    transaction = transaction and find("column", transaction, frame.columns)
    if transaction in names:
        raise XlmineError(f'"{transaction}" cannot name both the orders and the items. Choose two different columns.')
    rows = _rows(frame, names, categorical=True)
    filled = np.any([values >= 0 for values in rows.values], axis=0)
    if not filled.any():
        raise XlmineError(
            f"There are no items: {listing(names)} is blank in every row. Choose another column (--item)."
        )
    found = [(column.levels, values[filled]) for column, values in zip(rows.columns, rows.values, strict=True)]
    warnings = [f"Rows that name no item are left out: {(~filled).sum():,}."] * (not filled.all())
    layout = f"The items are in {listing(names, 4)}"
    return _gather(found, frame[transaction][filled] if transaction else None, layout, {}, warnings)


def from_columns(
    frame: pd.DataFrame,
    transaction: str | None = None,
    inputs: Names | None = None,
    ignore: Names = (),
) -> Baskets:
    """Each yes/no column is an item. Any other that `inputs` names gives an item for each value or range."""
    transaction = transaction and find("column", transaction, frame.columns)
    others = [name for name in frame.columns if name != transaction]
    chosen = set(others if inputs is None else find_columns(inputs, others)) - set(find_columns(ignore, others))
    rows = _rows(frame, [name for name in others if name in chosen])
    excluded = {name: "Left out by you" for name in others if name not in chosen}
    marks, found = _yes_no_columns(rows), list[Found]()
    mixed = inputs is not None and len(marks) < len(rows.columns)
    for column, values in zip(rows.columns, rows.values, strict=True):
        if column.name in marks:
            found.append(([column.name + " = Yes" * mixed], np.where(marks[column.name], 0, -1)))
        elif inputs is None:
            excluded[column.name] = "Not a yes/no column. Choose it (--inputs) to make items of its values"
        else:
            bins = fit_bins(column, values, RANGES, "equal-frequency")
            found.append(([f"{column.name} = {label}" for label in bins.labels], bins.codes(values)))
    if len(found) < 2 and not (found and transaction):
        raise XlmineError(_too_few_columns(frame, inputs is not None))
    layout = (
        f"The items come from {listing(rows.names, 4)}" if mixed else f"The items are {len(found):,} yes/no columns"
    )
    return _gather(found, frame[transaction] if transaction else None, layout, excluded, [])


def item_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that `from_columns` takes by itself."""
    return list(_yes_no_columns(_rows(frame, list(frame.columns))))


def _rows(frame: pd.DataFrame, names: Sequence[str], categorical: bool = False) -> Rows:
    read = [learn(frame[name], categorical) for name in names]
    return Rows(tuple(column for column, _ in read), tuple(values for _, values in read), len(frame))


def _yes_no_columns(rows: Rows) -> dict[str, np.ndarray]:
    """Where each yes/no column says yes. In a table that is mostly quantities, any amount above 0 is a yes."""
    amounts = {
        column.name: values > 0
        for column, values in zip(rows.columns, rows.values, strict=True)
        if column.kind == "numeric" and not (values < 0).any() and not (values > 0).all()
    }
    quantities = 2 * len(amounts) > len(rows.columns) and np.mean([some.mean() for some in amounts.values()]) < 2 / 3
    marks = {}
    for column, values in zip(rows.columns, rows.values, strict=True):
        if column.kind == "numeric":
            if (quantities and column.name in amounts) or np.isin(np.nan_to_num(values), (0, 1)).all():
                marks[column.name] = values > 0
        elif not column.is_numeric and (yes := _yes_levels(column)) is not None:
            marks[column.name] = np.isin(values, yes)
    return marks


def _yes_levels(column: Column) -> list[int] | None:
    """A column may also mark its rows with its own name."""
    said = [fold(level) for level in column.levels]
    yes = _YES | {fold(column.name)}
    return [code for code, word in enumerate(said) if word in yes] if set(said) <= yes | _NO else None


def likely_columns(frame: pd.DataFrame) -> tuple[str, str] | None:
    """The columns of orders and of items, if the table seems to have a row for each item of an order."""
    distinct = {str(name): series.nunique() for name, series in frame.items()}
    repeating = [name for name, count in distinct.items() if 2 <= count < len(frame) and count > len(frame) / 200]

    def in_runs(name: str) -> bool:
        return 2 < distinct[name] > 0.9 * np.count_nonzero(np.diff(pd.factorize(frame[name])[0], prepend=-2))

    orders = [name for name in repeating if _ORDER_NAMES.search(name) or in_runs(name)]
    if not orders:
        return None
    order = max(orders, key=lambda name: (bool(_ORDER_NAMES.search(name)), distinct[name]))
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


def _too_few_columns(frame: pd.DataFrame, chosen: bool) -> str:
    if chosen:
        return "A rule needs two columns or more. Choose more columns (--inputs)."
    problem = "The table has fewer than two yes/no columns."
    if likely := likely_columns(frame):
        return (
            f"{problem} It seems to have a row for each item of an order: name the columns that hold them "
            f'(--transaction "{likely[0]}" --item "{likely[1]}").'
        )
    return (
        f"{problem} Name the columns that hold the orders and the items (--transaction, --item), "
        "or choose columns whose values are to be the items (--inputs)."
    )


def _gather(
    found: Sequence[Found], orders: pd.Series | None, layout: str, excluded: dict[str, str], warnings: list[str]
) -> Baskets:
    basket = np.arange(len(found[0][1])) if orders is None else pd.factorize(orders)[0]
    unnumbered = int((basket < 0).sum())
    if orders is not None and unnumbered:
        warnings = [
            *warnings,
            f'Rows whose "{orders.name}" is blank are left out: {unnumbered:,} of {len(basket):,}. '
            "If each belongs to the order above it, fill that column down.",
        ]
    spelled: dict[str, tuple[int, str]] = {}
    rows, items = [], []
    for labels, codes in found:
        numbers = np.array([spelled.setdefault(fold(label), (len(spelled), label))[0] for label in labels], np.int32)
        present = (codes >= 0) & (basket >= 0)
        rows.append(basket[present])
        items.append(numbers[codes[present]])
    where = np.concatenate(rows), np.concatenate(items)
    holds = sparse.csr_array((np.ones(len(where[0]), bool), where), shape=(basket.max(initial=-1) + 1, len(spelled)))
    if np.diff(holds.indptr).max(initial=0) < 2:
        raise XlmineError(
            f"No basket holds two items, so there is no rule. {_why_single(orders, unnumbered, len(found))}"
        )
    names, counts = [label for _, label in spelled.values()], np.bincount(holds.indices, minlength=len(spelled))
    order = sorted(np.flatnonzero(counts).tolist(), key=lambda item: (-counts[item], names[item]))
    layout += "; each row is a basket" if orders is None else f'; rows with the same "{orders.name}" are one basket'
    return Baskets([names[item] for item in order], holds[:, order], layout, excluded, warnings)


def _why_single(orders: pd.Series | None, unnumbered: int, columns: int) -> str:
    if orders is not None and unnumbered:
        return f'"{orders.name}" is blank in {unnumbered:,} rows: fill it down, so that every row names its order.'
    if columns > 1:
        return "Choose other columns."
    listed = "If one cell lists several items, split it with Excel's Text to Columns first."
    if orders is None:
        return f"Name the column that tells which order each row belongs to (--transaction). {listed}"
    return f'Check that "{orders.name}" is the column that rows of one order share (--transaction). {listed}'
