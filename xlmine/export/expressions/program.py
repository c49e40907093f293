"""A whole model as expressions: from raw cells to its prediction and probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlmine.data.columns import BLANK, Column
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.expression import Expr
from xlmine.export.expressions.networks import NetworkForm
from xlmine.export.expressions.steps import prepared
from xlmine.models import linear
from xlmine.models.average import Average
from xlmine.models.bayes.network import Network
from xlmine.models.classifier import FLOOR, Classifier
from xlmine.models.clusterer import Clusterer
from xlmine.models.contract import Predictor
from xlmine.models.kmeans import KMeans
from xlmine.models.model import Model
from xlmine.models.trees.ensemble import TreeEnsemble
from xlmine.models.trees.tree import Tree
from xlmine.prepare.design import Scaled

_KINDS = {
    "svm": "an SVM with a curved kernel",
    "knn": "a nearest-neighbours model",
    "neural-net": "a neural network",
}


@dataclass(frozen=True, eq=False)
class Sums:
    """Each score is its intercept plus one effect per feature."""

    intercepts: np.ndarray
    effects: list[list[Expr]]


@dataclass(frozen=True, eq=False)
class Program:
    model: Model
    features: list[Expr]
    """What the predictor sees."""
    workings: Expr | NetworkForm | Sums | None
    """How the answer comes about: a single tree's leaf, a network's likelihoods, or a linear model's sums."""
    prediction: Expr
    confidence: Expr | None = None
    """For a clustering, the distance."""
    probabilities: Sequence[Expr] = ()


def linear_part(predictor: Predictor) -> linear.Linear | None:
    """The weights of a logistic or linear regression, or of an SVM with the linear kernel."""
    return getattr(predictor, "linear", None)


def program_of(model: Model) -> Program:
    """Raises `Unsupported` for a model that has no such form."""
    predictor = model.predictor
    for part in predictors(predictor):
        if not (isinstance(part, Tree | TreeEnsemble | Network | KMeans) or linear_part(part)):
            raise ex.Unsupported(f"{_KINDS.get(part.kind, 'a model of its kind')} has no such form")
    inputs = [ex.step(column.name, ex.Read(index, column)) for index, column in enumerate(model.inputs)]
    features = prepared(model.pipeline, model.inputs, inputs)
    if isinstance(predictor, Tree):
        return _tree_program(model, predictor, features)
    if isinstance(model, Clusterer):
        return _cluster_program(model, features)
    labels = model.classes if isinstance(model, Classifier) else ("the estimate",)
    outputs, workings = _outputs(predictor, features, model.features, labels)
    if not isinstance(model, Classifier):
        return Program(model, features, workings, outputs[0])
    if fitted := model.calibration:
        logs = [ex.call("ln", ex.call("max", p, FLOOR)) * fitted.slope for p in outputs]
        scores = [ex.step(f"Calibrated score of {c}", logs[k] + fitted.offsets[k]) for k, c in enumerate(labels)]
        outputs = _softmax(scores, labels)
    chosen = ex.step("Predicted class", decision(model, outputs))
    branches = tuple((ex.call("=", chosen, k), p) for k, p in enumerate(outputs[:-1], 1))
    names = ex.Table("Classes", class_cells(model)[:, None])
    return Program(model, features, workings, ex.Lookup(names, chosen), ex.Case(branches, outputs[-1]), outputs)


def predictors(predictor: Predictor) -> list[Predictor]:
    """The predictor itself or, for an average, all that it is made of."""
    if isinstance(predictor, Average):
        return [part for member in predictor.members for part in predictors(member.predictor)]
    return [predictor]


def _outputs(
    predictor: Predictor, features: list[Expr], columns: Sequence[Column], labels: Sequence[str]
) -> tuple[list[Expr], NetworkForm | Sums | None]:
    """What `predictor.predict` gives, and its workings. One label stands for an estimate."""
    if isinstance(predictor, Tree | TreeEnsemble):
        trees = predictor if isinstance(predictor, TreeEnsemble) else TreeEnsemble((predictor,), np.ones(1))
        return _votes(trees, features, labels), None
    if isinstance(predictor, Network):
        form = NetworkForm(predictor, features, [column.name for column in columns], labels)
        return _softmax(form.scores(), labels), form
    if isinstance(predictor, Average):
        members = [
            _outputs(m.predictor, [features[i] for i in m.inputs], [columns[i] for i in m.inputs], labels)[0]
            for m in predictor.members
        ]
        shares = [[p * weight for p in member] for member, weight in zip(members, predictor.weights, strict=True)]
        return ex.totals("Average for", labels, shares), None
    weights = linear_part(predictor)
    assert weights is not None
    sums = _sums(weights, features, columns, labels)
    scores = ex.totals("Score of", labels, [weights.intercepts, *sums.effects])
    return _softmax(scores, labels) if labels[1:] else scores, sums


def class_cells(model: Classifier) -> np.ndarray:
    """The classes as cells should hold them: the number 1 where the training table had numbers."""
    return np.array(model.class_values, object)


def _tree_program(model: Model, tree: Tree, features: list[Expr]) -> Program:
    """Each leaf's answer is settled beforehand, costs and calibration included."""
    leaf, values = _leaf(tree, features, "Leaf"), tree.values[tree.leaves()]
    if not isinstance(model, Classifier):
        return Program(model, features, leaf, ex.Lookup(ex.Table("Estimate at each leaf", values), leaf))
    values = model.calibration.apply(values) if model.calibration else values
    chosen = model.decide(values)
    shares = ex.Table("Probabilities at each leaf", values, model.classes)
    return Program(
        model,
        features,
        leaf,
        ex.Lookup(ex.Table("Prediction at each leaf", class_cells(model)[chosen, None]), leaf),
        ex.Lookup(ex.Table("Confidence at each leaf", np.take_along_axis(values, chosen[:, None], 1)), leaf),
        [ex.Lookup(shares, leaf, k) for k in range(len(model.classes))],
    )


def _cluster_program(model: Clusterer, features: list[Expr]) -> Program:
    """Each input adds its part to the squared distance from each centre."""
    means, labels = model.predictor, model.labels
    design, parts = means.design, []
    for term, span, column, value in zip(design.terms, design.spans, design.columns, features, strict=True):
        centres = means.centres[:, span]
        if isinstance(term, Scaled):
            scaled = ex.step(f"{column.name}, scaled", ex.unless_blank(value, (value - term.centre) / term.scale, 0.0))
            parts.append([ex.call("*", scaled - centre, scaled - centre) for centre in centres[:, 0]])
            continue
        states = means.category_weight * np.vstack([np.eye(term.width), term.blank])
        squares = np.square(states[:, None] - centres).sum(axis=2)[[-1, *term.slots]]
        table = ex.Table(f"Squared distance in {column.name}", squares, labels, [BLANK, *column.levels])
        parts.append([ex.Lookup(table, value, k) for k in range(len(labels))])
    totals = ex.totals("Squared distance from", labels, parts)
    least = ex.step("Least squared distance", ex.call("min", *totals))
    # Not a chain of IFs, which Excel allows only 64 deep.
    nearest = (ex.choose(ex.call("<=", total, least), k, len(labels)) for k, total in enumerate(totals, 1))
    chosen, names = ex.step("Nearest cluster", ex.call("min", *nearest)), np.array(labels, object)[:, None]
    return Program(model, features, None, ex.Lookup(ex.Table("Clusters", names), chosen), ex.call("sqrt", least))


def _leaf(tree: Tree, features: list[Expr], label: str) -> Expr:
    return ex.step(label, ex.Leaf(tree, features)) if tree.n_leaves > 1 else ex.Number(1)


def _votes(ensemble: TreeEnsemble, features: list[Expr], labels: Sequence[str]) -> list[Expr]:
    votes = [
        (
            ex.Table(f"Tree {number}", weight * tree.values[tree.leaves()]),
            _leaf(tree, features, f"Leaf of tree {number}"),
        )
        for number, (tree, weight) in enumerate(zip(ensemble.trees, ensemble.weights, strict=True), 1)
    ]
    return ex.totals("Votes for", labels, [[ex.Lookup(*vote, k) for k in range(len(labels))] for vote in votes])


def _sums(weights: linear.Linear, features: list[Expr], columns: Sequence[Column], labels: Sequence[str]) -> Sums:
    effects: list[list[Expr]] = []
    for effect, value, column in zip(weights.effects, features, columns, strict=True):
        if isinstance(effect, linear.Slope):
            effects.append(
                [
                    ex.unless_blank(value, (value - effect.centre) * slope, blank) if slope or blank else ex.Number(0.0)
                    for slope, blank in zip(effect.slope, effect.blank, strict=True)
                ]
            )
        else:
            values = np.vstack([effect.blank, effect.levels])
            table = ex.Table(f"Effect of {column.name}", values, labels, [BLANK, *column.levels])
            effects.append([ex.Lookup(table, value, k) if v.any() else ex.Number(0.0) for k, v in enumerate(values.T)])
    return Sums(weights.intercepts, effects)


def _softmax(scores: list[Expr], labels: Sequence[str]) -> list[Expr]:
    if len(scores) == 2:
        odds = [ex.exp(ex.call("min", ex.call("-", scores[1 - k], scores[k]), ex.EXP_LIMIT)) for k in (0, 1)]
        return [ex.step(f"Probability of {c}", ex.call("/", 1.0, o + 1.0)) for c, o in zip(labels, odds, strict=True)]
    top = ex.step("Top score", ex.call("max", *scores))
    weights = [ex.step(f"Weight of {c}", ex.weight(score - top)) for c, score in zip(labels, scores, strict=True)]
    whole = ex.step("Total weight", ex.total("Total weight", weights))
    return [ex.step(f"Probability of {c}", weight / whole) for c, weight in zip(labels, weights, strict=True)]


def decision(model: Classifier, probabilities: list[Expr]) -> ex.Case:
    """The predicted class's position, as `Classifier.decide` finds it."""
    merits = dict(enumerate(probabilities))
    if model.costs is not None:
        for k, label in enumerate(model.classes):
            terms = [p * -cost for p, cost in zip(probabilities, model.costs[:, k], strict=True)]
            merits[k] = ex.step(f"Minus the cost of {label}", ex.total(f"Minus the cost of {label}", terms))
    branches: list[tuple[Expr, Expr]] = []
    if model.cutoff is not None:
        branches.append((ex.call(">=", probabilities[model.positive], model.cutoff), ex.Number(model.positive + 1)))
        del merits[model.positive]
    *earlier, last = merits
    if earlier:
        best = ex.step("Best class", ex.call("max", *merits.values())) if earlier[1:] else merits[last]
        branches += [(ex.call(">=", merits[k], best), ex.Number(k + 1)) for k in earlier]
    return ex.Case(tuple(branches), ex.Number(last + 1))
