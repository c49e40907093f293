"""Which sheets a classifier gets, in tab order."""

from xlmine.reports.common.sheet_set import OF_STEPS, Report, SheetSet

_TREES = ("cart", "c45", "c50", "chaid", "id3")
_NETWORKS = ("naive-bayes", "tan", "k2")

_REPORTS = {
    "Dependency Network": Report("common.dependency_network", "Which inputs bear on the target, and how strongly"),
    "Attribute Profiles": Report("common.profiles", "How each input's states are shared out within each class"),
    "Attribute Characteristics": Report("classify.characteristics", "What the rows of one class are typically like"),
    "Attribute Discrimination": Report("classify.discrimination", "What sets one class apart from the rest"),
    "Decision Tree": Report("trees.diagram", "The tree, drawn", _TREES),
    "Rules": Report("trees.rules", "Each leaf as a rule, with its confidence, coverage and lift", _TREES),
    "Split Details": Report("trees.split_details", "The working behind each upper split", _TREES),
    "Tree Size": Report("trees.tree_size", "Error against tree size: underfitting and overfitting", _TREES),
    "Attribute Weights": Report("trees.weights", "The inputs ranked by four measures", (*_TREES, "forest")),
    "Probability Tables": Report("classify.probability_tables", "Every probability that the network uses", _NETWORKS),
    "Coefficients": Report("classify.coefficients", "Each input's coefficient and odds ratio", ("logistic",)),
    "SVM": Report("classify.svm", "The settings, support vectors and weights", ("svm",)),
    "Search": Report("compare.search", "What the search tried, and how it progressed", ("auto",)),
    **OF_STEPS,
    "Decision Boundary": Report("classify.boundary", "Where the prediction changes, for a model of two numbers"),
    "Accuracy": Report(
        "classify.accuracy", "Every measure, with gains, lift, ROC and calibration charts", needs_test=True
    ),
    "Profit": Report("classify.profit", "The cut-off that earns most, from your own cost and revenue", needs_test=True),
    "Calculator": Report(
        "common.calculator", "Try one case and watch the arithmetic", (*_TREES, *_NETWORKS, "logistic", "svm")
    ),
}

SHEETS = SheetSet("classify.summary", _REPORTS)
chosen_roles, build = SHEETS.chosen_roles, SHEETS.build
