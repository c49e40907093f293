"""Models saved by a release open whole, and score as they did then.

`python -m tests.test_frozen` freezes each of `KINDS` that has no file for the current format. It never rewrites one.
"""

import json

import numpy as np
import pandas as pd
import pytest

import xlmine
from tests.support.needs import ROOT
from xlmine import catalog
from xlmine.models.model import VERSION
from xlmine.prepare.steps import Step

FOLDER = ROOT / "tests" / "fixtures" / "models"
FILES = sorted(FOLDER.glob("version*/*.json"))

_CLEANING = {"relabel": "colour: blue=green; count: 0=", "outliers": "cap", "blanks": "median", "normalise": "z-score"}
KINDS = {
    **{name: ("y", name, {}) for name in ("cart", "c45", "c50", "chaid", "id3", "naive-bayes", "tan", "k2")},
    **{name: ("y", name, {}) for name in ("logistic", "svm", "knn")},
    "forest": ("y", "forest", {"trees": 3}),
    "neural-net": ("y", "neural-net", {"units": 3, "epochs": 15, "learning_rate": 0.1}),
    "auto": ("y", "auto", {"trials": 4, "algorithms": "logistic,naive-bayes,cart", "metric": "log-loss"}),
    "boosted": ("y", "c50", {"trials": 3}),
    "gaussian": ("y", "naive-bayes", {"numeric": "gaussian", "calibrate": True, "cutoff": 0.3}),
    "kernel": ("y", "naive-bayes", {"numeric": "kernel", "costs": [[0, 1, 1], [5, 0, 1], [1, 2, 0]]}),
    "linear-svm": ("y", "svm", {"kernel": "linear"}),
    "cleaned": ("y", "cart", {**_CLEANING, "balance": "oversample"}),
    "reduced": ("y", "logistic", {"outliers": "flag", "outlier_limit": 0.5, "select": 5, "pca": 2}),
    **{f"estimate-{name}": ("size", name, {"task": "estimate"}) for name in ("linear", "cart", "knn")},
    "estimate-neural-net": ("size", "neural-net", {"task": "estimate", "units": 3, "epochs": 15}),
    "k-means": (None, "k-means", {"k": 3}),
}


def frozen(path):
    return json.loads(path.read_text("utf-8"))


def answers(model, rows):
    frame = pd.DataFrame(rows)
    found = {"predictions": model.predict(frame).tolist()}
    return found | (
        {"probabilities": model.predict_proba(frame).to_numpy().tolist()} if model.task == "classify" else {}
    )


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_frozen_model_opens_whole_and_scores_as_it_did(path):
    saved = frozen(path)
    model = xlmine.from_json(json.dumps(saved["model"]))
    rows = saved["rows"]
    if saved["model"]["version"] == 1:
        # Version 1 scored a new category as a blank, so the answers that it recorded are those of a blank.
        rows = [{name: None if value == "unseen" else value for name, value in row.items()} for row in rows]
    found = answers(model, rows)
    assert found["predictions"] == pytest.approx(saved["predictions"], abs=1e-9)
    np.testing.assert_allclose(found.get("probabilities", []), saved.get("probabilities", []), rtol=0, atol=1e-9)
    if saved["model"]["version"] == VERSION:
        assert json.loads(model.to_json()) == saved["model"]
    assert answers(xlmine.from_json(model.to_json()), rows) == found


def test_every_algorithm_predictor_and_step_is_frozen():
    models = [frozen(path)["model"] for path in FILES]
    algorithms = {(task, name) for task, names in catalog.LEARNERS.items() for name in names}
    assert {(model["task"], model["algorithm"]) for model in models} == algorithms
    assert {model["predictor"]["kind"] for model in models} == set(catalog.PREDICTORS)
    assert {step["step"] for model in models for step in model["steps"]} == set(Step.variants()) - {
        "bin",
        "date-part",
        "gap",
        "unscale",
    }


def _table(size, seed):
    """Every kind of column, with blanks, and with dates and numbers whose notation has to be remembered."""
    random = np.random.default_rng(seed)
    amount, colour = random.normal(size=size).round(2), random.choice(["red", "green", "blue", "Émile"], size)
    count, days = random.poisson(2 + (amount > 0) * 3), random.integers(700, size=size)
    frame = pd.DataFrame(
        {
            "size": amount,
            "count": count,
            "price": [f"{value:.2f}".replace(".", ",") for value in count + random.random(size) * 4],
            "colour": colour,
            "grade": pd.Categorical(random.choice(["low", "mid", "high"], size), ["low", "mid", "high"], ordered=True),
            "joined": (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y"),
        }
    )
    y = np.array(["no", "maybe", "yes"])[np.digitize(amount + (colour == "red") + days / 900, [0.2, 1.1])]
    return frame.mask(random.random(frame.shape) < 0.06).assign(y=y)


def _freeze():
    rows = json.loads(_table(12, seed=1).replace("Émile", "unseen").to_json(orient="records"))
    (folder := FOLDER / f"version{VERSION}").mkdir(parents=True, exist_ok=True)
    for name, (target, algorithm, options) in KINDS.items():
        if not (path := folder / f"{name}.json").exists():
            model = xlmine.fit(_table(60, seed=0), target, algorithm, **options)
            saved = {"model": json.loads(model.to_json()), "rows": rows, **answers(model, rows)}
            path.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    _freeze()
