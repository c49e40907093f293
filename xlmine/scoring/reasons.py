"""Why a row got its score: the rule for a tree, and otherwise the strongest evidence for and against."""

import numpy as np

from xlmine import progress
from xlmine.data.rows import Rows
from xlmine.models.model import Model
from xlmine.models.trees.conditions import conditions, flag_values, rule_text
from xlmine.models.trees.tree import Tree

NO_EVIDENCE = "No input makes much difference"
_MOST_FOR, _MOST_AGAINST = 3, 2
_LISTED_CATEGORIES = 6
_FAINT = 0.02
"""Evidence weaker than this share of the row's strongest goes unsaid."""
_TINY = 1e-300


def reasons(model: Model, rows: Rows) -> list[str]:
    if tree := model.part(Tree):
        return _rules(tree, model.pipeline.apply(rows), flag_values(model))
    pulls, leads = evidence(model, rows)
    floor = np.maximum(_FAINT * np.abs(pulls).max(axis=1, keepdims=True), 1e-9)
    order = np.argsort(-pulls, axis=1, kind="stable")
    facts = np.column_stack([_facts(rows, index) for index in range(len(rows.columns))])
    sides = []
    for sign, picked in ((1, order[:, :_MOST_FOR]), (-1, order[:, ::-1][:, :_MOST_AGAINST])):
        strong = sign * np.take_along_axis(pulls, picked, 1) > floor
        named = np.where(strong, np.take_along_axis(facts, picked, 1), "")
        sides.append(["; ".join(filter(None, row)) for row in named.tolist()])
    against = "Lowered by" if model.gives_amount else "Against"
    return [
        ". ".join(filter(None, [pro and f"{lead}: {pro}", con and f"{against}: {con}"])) or NO_EVIDENCE
        if pro or model.gives_amount or not con
        else f"{lead}: nothing in particular. {against}: {con}"
        for lead, pro, con in zip(leads, *sides, strict=True)
    ]


def evidence(model: Model, rows: Rows) -> tuple[np.ndarray, list[str]]:
    """Rows x inputs: how far knowing each value moves the answer, compared with a blank in its place.

    For a classifier that is the change in the predicted class's log odds, which for Naive Bayes is the logarithm of
    the value's likelihood ratio. Also the words that introduce each row's evidence.
    """
    chosen = model.decide(model.answers(rows))
    leads = ["Raised by"] if model.gives_amount else [f"For {label}" for label in model.labels]
    known = _strength(model, rows, chosen)
    blanks = Rows.blanks(rows.columns, len(rows))
    pulls = np.empty((len(rows), len(rows.columns)))
    for index, blank in enumerate(blanks.values):
        with progress.stage("Finding the reasons", index, len(rows.columns)):
            pulls[:, index] = known - _strength(model, rows.with_values(index, blank), chosen)
    return pulls, [leads[code] for code in chosen.tolist()]


def cluster_labels(model: Model) -> tuple[str, ...]:
    return model.labels


def _strength(model: Model, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    outputs = model.outputs(rows)
    picked = np.arange(outputs.shape[1]) == chosen[:, None]
    if model.gives_amount:
        return outputs[:, 0]
    if not model.has_probabilities:
        return np.where(picked, np.inf, outputs).min(axis=1, initial=1e300) - outputs[picked]
    return np.log(outputs[picked] + _TINY) - np.log(np.where(picked, 0, outputs).sum(axis=1) + _TINY)


def _facts(rows: Rows, index: int) -> np.ndarray:
    column = rows.columns[index]
    distinct, position = np.unique(rows.values[index], return_inverse=True)
    return np.array([f"{column.name} = {column.show(value)}" for value in distinct.tolist()], object)[position]


def _rules(tree: Tree, rows: Rows, occurring: dict[int, np.ndarray]) -> list[str]:
    """Each row's leaf's rule, saying "or blank" only of the inputs that are blank in that row."""
    leaves = tree.route(rows)
    tested = sorted({split.column for split in tree.splits if split})
    blanks = np.array([rows.blank(index) for index in tested], bool).reshape(len(tested), len(rows)).T
    merged = {leaf: conditions(tree, leaf) for leaf in np.unique(leaves).tolist()}
    plain = {leaf: rule_text(found, (), _LISTED_CATEGORIES, occurring) for leaf, found in merged.items()}
    texts = [plain[leaf] for leaf in leaves.tolist()]
    worded: dict[tuple[int, bytes], str] = {}
    for row in np.flatnonzero(blanks.any(axis=1)).tolist():
        key = (int(leaves[row]), blanks[row].tobytes())
        if key not in worded:
            worded[key] = rule_text(
                merged[key[0]], np.compress(blanks[row], tested).tolist(), _LISTED_CATEGORIES, occurring
            )
        texts[row] = worded[key]
    return texts
