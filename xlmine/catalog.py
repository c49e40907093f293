"""Algorithm names to learners, and saved JSON to models. Each module loads only when it is asked for."""

import warnings
from collections.abc import Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

import msgspec
import pandas as pd

from xlmine import saved
from xlmine.data.selection import select, select_inputs
from xlmine.errors import XlmineError, find
from xlmine.models.contract import Learner, Predictor
from xlmine.models.migration import upgraded
from xlmine.models.model import FORMAT, VERSION, Model
from xlmine.training.clustering import fit_clusters
from xlmine.training.estimation import AmountTrainer, require_estimable
from xlmine.training.trainer import Trainer, class_of_interest

MAX_MODEL_CHARACTERS = 20_000_000
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, msgspec.MsgspecError)

LEARNERS = {
    "classify": {
        "cart": "models.trees.cart:LEARNER",
        "c45": "models.trees.c45:LEARNER",
        "c50": "models.trees.c50:LEARNER",
        "chaid": "models.trees.chaid:LEARNER",
        "id3": "models.trees.id3:LEARNER",
        "forest": "models.trees.forest:LEARNER",
        "naive-bayes": "models.bayes.naive:LEARNER",
        "tan": "models.bayes.tan:LEARNER",
        "k2": "models.bayes.k2:LEARNER",
        "logistic": "models.logistic:LEARNER",
        "svm": "models.svm:LEARNER",
        "knn": "models.knn:LEARNER",
        "neural-net": "models.neural_net:LEARNER",
        "auto": "training.auto:make_learner",
    },
    "estimate": {
        "linear": "models.linear_regression:LEARNER",
        "cart": "models.trees.regression:LEARNER",
        "forest": "models.trees.forest:ESTIMATOR",
        "knn": "models.knn:ESTIMATOR",
        "neural-net": "models.neural_net:ESTIMATOR",
    },
    "cluster": {"k-means": "models.kmeans:LEARNER"},
}
"""Task -> algorithm -> its learner, or a function that makes it from the other learners."""

MODELS = {
    "classify": "models.classifier:Classifier",
    "estimate": "models.estimator:Estimator",
    "cluster": "models.clusterer:Clusterer",
}


def learner(name: str, task: str = "classify") -> Learner:
    found = _load(LEARNERS[task][find("algorithm", name, LEARNERS[task])])
    return found if isinstance(found, Learner) else found(learner)


def learners(task: str) -> dict[str, Learner]:
    """Every algorithm for a task, by name."""
    return {name: learner(name, task) for name in LEARNERS[task]}


def fit(
    frame: pd.DataFrame,
    target: str | None = None,
    algorithm: str = "cart",
    *,
    task: str | None = None,
    inputs: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    positive: object = None,
    **options: Any,
) -> Any:
    """Train a model on every row of `frame` that has a `target` or, for clustering, on every row.

    `task` is "classify", "estimate" or "cluster". By default it is the first of them that has this algorithm.
    """
    if task is None:
        name = find("algorithm", algorithm, dict.fromkeys(name for names in LEARNERS.values() for name in names))
        task = next(each for each, names in LEARNERS.items() if name in names)
    task = find("task", task, LEARNERS)
    chosen = learner(algorithm, task)
    checked = chosen.options.of(options, chosen.name)
    if positive is not None and task != "classify":
        raise XlmineError("Only a classifier has a class of interest. Leave out positive.")
    if task == "cluster":
        if target is not None:
            raise XlmineError(f'Clustering has no target. To keep "{target}" out of the inputs, name it in ignore.')
        return fit_clusters(chosen, checked, select_inputs(frame, inputs, ignore)[0])
    if target is None:
        raise XlmineError('Name the target: the column to predict. To cluster without one, use algorithm="k-means".')
    selection = select(frame, target, inputs, ignore, numeric_target=task == "estimate")
    for doubt in selection.warnings:
        warnings.warn(doubt, stacklevel=2)
    if task == "estimate":
        require_estimable(selection.examples)
        return AmountTrainer(chosen, checked).fit(selection.examples, keep=True)
    trainer = Trainer(chosen, checked, class_of_interest(selection.examples, positive), selection.class_values)
    return trainer.fit(selection.examples, keep=True)


def from_json(text: str | bytes) -> Model:
    """The model that `to_json` saved. Nothing in the text is ever executed."""
    if len(text) > MAX_MODEL_CHARACTERS:
        raise XlmineError(f"This model is longer than the limit of {MAX_MODEL_CHARACTERS:,} characters.")
    try:
        data = msgspec.json.decode(text, type=saved.Json)
        saved.require(data.get("format") == FORMAT, "it is not an xlmine model")
        if saved.read(int, data["version"]) > VERSION:
            raise XlmineError("This model was saved by a newer version of xlmine. Upgrade xlmine to use it.")
        lookup = partial(_predictor_type, LEARNERS[data["task"]].get(data["algorithm"]))
        model: Model = _load(MODELS[data["task"]]).from_dict(upgraded(data), lookup)
    except _DAMAGE as problem:
        detail = f"{problem} is missing or unknown" if isinstance(problem, KeyError) else problem
        raise XlmineError(f"The saved model is damaged ({detail}). Train it again, or use an earlier copy.") from None
    return model


def _predictor_type(own_learner: str | None, kind: str) -> type[Predictor]:
    """A predictor's class is known once its algorithm's module is loaded. The model's own is the likeliest."""
    for path in filter(None, [own_learner, *(path for paths in LEARNERS.values() for path in paths.values())]):
        if kind not in Predictor.variants():
            _load(path)
    return Predictor.variants()[kind]


def _load(path: str) -> Any:
    return resolve_name(f"xlmine.{path}")
