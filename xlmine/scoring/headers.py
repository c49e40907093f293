"""The names of the score columns, which are the same on sheets and in SQL."""

from dataclasses import dataclass

from xlmine.models.classifier import Classifier
from xlmine.models.model import Model

ROW = "Row"
RANK = "Rank"
DECILE = "Decile"
REASON = "Reason"
NOTES = "Notes"

_SPSS_LETTERS = {"network": "B", "logistic": "L", "svm": "S", "knn": "KNN", "neural-net": "N", "linear": "E"}


@dataclass(frozen=True)
class Headers:
    prediction: str
    confidence: str
    """For a clustering, the distance."""
    probabilities: tuple[str, ...] = ()


def headers(model: Model, spss: bool = False) -> Headers:
    if model.task == "cluster":
        return Headers("$KM-K-Means", "$KMD-K-Means") if spss else Headers("Cluster", "Distance")
    target = model.target.name  # type: ignore[attr-defined]
    classes = model.classes if isinstance(model, Classifier) else ()
    if not spss:
        return Headers(f"Predicted {target}", "Confidence", tuple(f"P({label})" for label in classes))
    letters = _spss_letters(model)
    # Modeler calls a tree's or a neural network's figure a confidence, and the others' a probability.
    sure = "C" if letters in ("C", "R", "N", "XS") else "P"
    return Headers(f"${letters}-{target}", f"${letters}{sure}-{target}", tuple(f"${letters}P-{c}" for c in classes))


def _spss_letters(model: Model) -> str:
    if model.predictor.kind in ("tree", "trees"):
        return "C" if model.algorithm in ("c45", "c50", "id3") else "R"
    return _SPSS_LETTERS.get(model.predictor.kind, "XS")
