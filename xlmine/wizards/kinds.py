"""The wizards by name. Each has a module of that name in `flows`, which loads once its window shows."""

from typing import NamedTuple


class Kind(NamedTuple):
    title: str
    purpose: str


KINDS = {
    "explore": Kind("Explore", "See how each column's values are spread, and group them into bins."),
    "prepare": Kind("Prepare", "Fill blanks, tame outliers, relabel, rescale or sample, on a new sheet."),
    "classify": Kind("Classify", "Learn to predict a category, such as who will buy or leave."),
    "compare": Kind("Compare", "Try several algorithms on the same rows, and keep the best."),
    "estimate": Kind("Estimate", "Learn to predict an amount, such as income or spend."),
    "cluster": Kind("Cluster", "Sort rows into groups that are alike, such as customer segments."),
    "associate": Kind("Associate", "Find the items that tend to be bought together."),
    "score": Kind("Score", "Use a stored model to predict new rows."),
    "models": Kind("Models", "Retrain, evaluate, export, rename or delete the stored models."),
}
"""Those on the ribbon and in the start window."""

OF_A_MODEL = {
    "evaluate": Kind("Evaluate", "Measure a stored model on rows whose answers are known."),
    "export": Kind("Export", "Take a model to a database or another program."),
}
"""Those that Models opens."""
