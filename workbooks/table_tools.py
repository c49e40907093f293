"""Made-up tables for Exceptions and Fill."""

import numpy as np
import pandas as pd

# Each product's department and list price.
PRODUCTS = {
    "Desk": ("Furniture", 240), "Chair": ("Furniture", 95), "Shelf": ("Furniture", 60), "Monitor": ("Computers", 180),
    "Laptop": ("Computers", 820), "Keyboard": ("Computers", 35), "Paper": ("Supplies", 6), "Toner": ("Supplies", 48),
}  # fmt: skip
REGIONS = {"Leeds": "North", "York": "North", "Bristol": "West", "Cardiff": "West", "Dover": "South", "Poole": "South"}
MISTAKES = {41: "Unit price", 118: "Region", 203: "Department", 257: "Total", 342: "Days to deliver"}
"""The positions of the rows that `invoices` spoils, each with its column."""

# Each category's payees, and the size of a usual payment.
PAYEES = {
    "Groceries": (["GREENWAY MARKET", "FRESHCO STORES", "DAILY BASKET MARKET", "HILL FARM STORES"], 45),
    "Eating out": (["LUIGI PIZZA", "CORNER CAFE", "CAFE MOKA", "NOODLE BAR", "PIZZA PRONTO"], 18),
    "Transport": (["CITY RAIL TICKETS", "APEX FUEL", "NORTHLINE RAIL", "METRO PARKING"], 30),
    "Bills": (["BRIGHT ENERGY DD", "CLEARWATER DD", "TALKNET MOBILE DD"], 70),
    "Health": (["PARK PHARMACY", "WELLCARE PHARMACY", "SMILE DENTAL"], 25),
}


def invoices(rows: int = 400, spoiled: bool = True, seed: int = 0) -> pd.DataFrame:
    """But for one, each mistake is a value that is ordinary for its column."""
    rng = np.random.default_rng(seed)
    products, cities = rng.choice(list(PRODUCTS), rows), rng.choice(list(REGIONS), rows)
    prices = np.array([PRODUCTS[product][1] for product in products]) * rng.choice([1, 1, 0.95, 0.9], rows)
    quantities = rng.integers(1, 13, rows)
    table = pd.DataFrame(
        {
            "Invoice": [f"INV-{2001 + row}" for row in range(rows)],
            "City": cities,
            "Region": [REGIONS[city] for city in cities],
            "Product": products,
            "Department": [PRODUCTS[product][0] for product in products],
            "Quantity": quantities,
            "Unit price": prices.round(2),
            "Total": (prices * quantities).round(2),
            "Days to deliver": rng.integers(1, 9, rows),
        }
    )
    for row, name in MISTAKES.items() if spoiled else ():
        values = table[name]
        if name == "Days to deliver":
            table.loc[row, name] = 44
        elif name in ("Region", "Department"):
            table.loc[row, name] = values[values != values[row]].iloc[0]
        else:
            table.loc[row, name] = round(values[row] * (10 if values[row] < values.median() else 0.1), 2)
    return table


def statement(rows: int = 300, examples: int | None = None, seed: int = 0) -> pd.DataFrame:
    """A bank statement, with a category in the first `examples` rows or in all."""
    rng = np.random.default_rng(seed)
    categories = rng.choice(list(PAYEES), rows, p=[0.32, 0.26, 0.2, 0.12, 0.1])
    forms = rng.choice(["{} {} {}", "CARD {1} {0} {2}", "{0}*{1}"], rows)
    places = rng.choice([city.upper() for city in REGIONS], rows)
    descriptions = [
        form.format(rng.choice(PAYEES[category][0]), rng.integers(1000, 9999), place)
        for form, category, place in zip(forms, categories, places, strict=True)
    ]
    table = pd.DataFrame(
        {
            "Date": pd.Timestamp("2025-01-02") + pd.to_timedelta(np.sort(rng.integers(0, 180, rows)), "D"),
            "Description": descriptions,
            "Amount": (-np.array([PAYEES[each][1] for each in categories]) * rng.lognormal(0, 0.5, rows)).round(2),
            "Category": categories,
        }
    )
    return table if examples is None else table.assign(Category=table["Category"].where(table.index < examples))
