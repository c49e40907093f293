"""Which sheets a classifier gets, in tab order."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from xlmine import progress
from xlmine.errors import find
from xlmine.reports import summary
from xlmine.reports.sheet import Sheet
from xlmine.reports.trained import Trained

_TREES = ("cart", "c45", "c50", "chaid", "id3")
_NETWORKS = ("naive-bayes", "tan", "k2")


@dataclass(frozen=True)
class Report:
    module: str
    """It has `build(trained) -> Sheet` and, if some models cannot have it, `applies(model)`."""
    shows: str
    algorithms: Sequence[str] = ()
    """None named means all."""
    needs_test: bool = False


REPORTS = {
    "Dependency Network": Report("dependency_network", "Which inputs bear on the target, and how strongly"),
    "Attribute Profiles": Report("profiles", "How each input's states are shared out within each class"),
    "Attribute Characteristics": Report("characteristics", "What the rows of one class are typically like"),
    "Attribute Discrimination": Report("discrimination", "What sets one class apart from the rest"),
    "Decision Tree": Report("trees.diagram", "The tree, drawn", _TREES),
    "Rules": Report("trees.rules", "Each leaf as a rule, with its confidence, coverage and lift", _TREES),
    "Split Details": Report("trees.split_details", "The working behind each upper split", _TREES),
    "Tree Size": Report("trees.tree_size", "Error against tree size: underfitting and overfitting", _TREES),
    "Attribute Weights": Report("trees.weights", "The inputs ranked by four measures", (*_TREES, "forest")),
    "Probability Tables": Report("probability_tables", "Every probability that the network uses", _NETWORKS),
    "Coefficients": Report("coefficients", "Each input's coefficient and odds ratio", ("logistic",)),
    "SVM": Report("svm", "The settings, support vectors and weights", ("svm",)),
    "Search": Report("search", "What the search tried, and how it progressed", ("auto",)),
    "Decision Boundary": Report("boundary", "Where the prediction changes, for a model of two numbers"),
    "Accuracy": Report("accuracy", "Every measure, with gains, lift, ROC and calibration charts", needs_test=True),
    "Profit": Report("profit", "The cut-off that earns most, from your own cost and revenue", needs_test=True),
    "Calculator": Report(
        "calculator", "Try one case and watch the arithmetic", (*_TREES, *_NETWORKS, "logistic", "svm")
    ),
}


def roles(algorithm: str) -> list[str]:
    """The sheets that this algorithm can write."""
    return [
        summary.ROLE,
        *(role for role, report in REPORTS.items() if algorithm in (report.algorithms or [algorithm])),
    ]


def chosen_roles(algorithm: str, wanted: Sequence[str] | None) -> list[str]:
    offered = roles(algorithm)
    chosen = {find("sheet", role, offered, f"for {algorithm}") for role in (offered if wanted is None else wanted)}
    return [role for role in offered if role in chosen]


def build(trained: Trained, wanted: Sequence[str] | None = None) -> list[Sheet]:
    """The `wanted` sheets (None: all) that this model can have."""
    chosen, sheets = chosen_roles(trained.model.algorithm, wanted), {}
    for index, role in enumerate(chosen):
        if (report := REPORTS.get(role)) and (trained.validation or not report.needs_test):
            module = import_module(f"xlmine.reports.{report.module}")
            if not hasattr(module, "applies") or module.applies(trained.model):
                with progress.stage(f"Drawing {role}", index, len(chosen)):
                    sheets[role] = module.build(trained)
    first = [summary.build(trained, {role: REPORTS[role].shows for role in sheets})] if summary.ROLE in chosen else []
    return [*first, *sheets.values()]
