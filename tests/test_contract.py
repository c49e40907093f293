"""What every classifier in the catalog promises, whatever its algorithm."""

import json
import random
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlmine
from tests.support.written import write_workbook
from xlmine import XlmineError, catalog, progress
from xlmine.data.selection import select
from xlmine.reports.classify import sheet_list as classifier_sheets
from xlmine.reports.common.trained import Trained
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, validate

QUICK = {"forest": {"trees": 5}, "neural-net": {"units": 6, "epochs": 15, "learning_rate": 0.1}, "auto": {"trials": 3}}
VARIANTS = [
    ("c50", {"trials": 3}),
    ("naive-bayes", {"numeric": "gaussian", "laplace": 0}),
    ("naive-bayes", {"numeric": "kernel"}),
    ("tan", {"binning": "entropy", "laplace": 0}),
    ("k2", {"link_target": False}),
    ("svm", {"kernel": "linear"}),
    ("svm", {"kernel": "polynomial"}),
    ("knn", {"weights": "distance"}),
    ("logistic", {"calibrate": True}),
]
CASES = {name: (name, QUICK.get(name, {})) for name in catalog.LEARNERS["classify"]}
CASES |= {"-".join([name, *map(str, options.values())]): (name, options) for name, options in VARIANTS}
NONSENSE = [None, -1, -2, 0, 1, 2, 7, 0.5, 1e308, -1e308, 1e-320, 2**70, "", "x", True, [], {}, [[]], [0], [None]]

pytestmark = [pytest.mark.parametrize("case", CASES), pytest.mark.filterwarnings("error")]


def table(rows=90):
    """Every kind of input, with blanks, a constant, and a class of two rows."""
    rng = np.random.default_rng(0)
    size, colour = rng.normal(size=rows), rng.choice(["red", "=green", 'b"lue*'], rows)
    frame = pd.DataFrame(
        {
            "size": size,
            "count": rng.poisson(2 + (size > 0) * 3),
            "colour": colour,
            "grade": pd.Categorical(rng.choice(["low", "mid", "high"], rows), ["low", "mid", "high"], ordered=True),
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D"),
            "constant": 1.0,
            "y": np.where(size + (colour == "red") > 0.4, "yes", "no"),
        }
    )
    frame.loc[[3, 4], "y"] = "rare"
    for name in ("size", "colour", "joined"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.08)
    return frame


def fit(case, frame, **extra):
    algorithm, options = CASES[case]
    return xlmine.fit(frame, "y", algorithm, **{"inputs": [name for name in frame if name != "y"], **options, **extra})


@cache
def model(case):
    return fit(case, table())


def trainer(case):
    algorithm, options = CASES[case]
    learner = catalog.learner(algorithm)
    return Trainer(learner, learner.options.of(options), positive=0)


def assert_probabilities(values):
    values = np.asarray(values)
    assert np.all((values >= 0) & (values <= 1 + 1e-12))
    np.testing.assert_allclose(values.sum(axis=1), 1, atol=1e-9)


def test_it_learns_and_predicts_the_likeliest_class(case):
    frame = table().set_axis(range(500, 590))
    given, predicted = model(case).predict_proba(frame), model(case).predict(frame)
    assert_probabilities(given)
    assert sorted(given.columns) == ["no", "rare", "yes"]
    assert predicted.to_dict() == given.idxmax(axis=1).to_dict()
    assert (predicted == frame["y"]).mean() > 0.7


def test_the_same_seed_gives_the_same_model(case):
    assert fit(case, table()).to_json() == model(case).to_json()


def test_column_order_extra_columns_and_other_rows_change_nothing(case):
    frame = table()
    expected = model(case).predict_proba(frame)
    assert model(case).predict_proba(frame.iloc[:, -2::-1].assign(extra="x")).equals(expected)
    for rows in (slice(5, 6), slice(None, None, -3), slice(0)):
        np.testing.assert_allclose(model(case).predict_proba(frame[rows]), expected[rows], atol=1e-9)


def test_an_unseen_category_counts_as_blank(case):
    unseen, blank = (model(case).predict_proba(table().assign(colour=value)) for value in ("mauve", None))
    assert unseen.equals(blank)


def test_blank_and_extreme_rows_are_scored(case):
    frame = table(12)
    assert_probabilities(model(case).predict_proba(frame.astype(object).map(lambda _: None)))
    assert_probabilities(model(case).predict_proba(frame.assign(size=[1e308, -1e308, 1e-320, np.inf] * 3, constant=9)))


def test_a_missing_column_is_named(case):
    with pytest.raises(XlmineError, match="size"):
        model(case).predict(table().drop(columns="size"))


def test_json_round_trip_changes_nothing(case):
    again = xlmine.from_json(model(case).to_json())
    assert again.predict_proba(table(200)).equals(model(case).predict_proba(table(200)))
    assert again.to_json() == model(case).to_json()


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": [1.0, 2.0], "y": ["p", "q"]}),
        pd.DataFrame({"a": ["u"] * 5, "b": [3.0] * 5, "y": list("ppppq")}),
        pd.DataFrame({"a": [1e300, -1e300, 1e-300, 0, 5, np.nan], "b": [*"uuvv", None, None], "y": list("pqpqpr")}),
    ],
    ids=["two rows", "constant", "extreme"],
)
def test_tiny_tables_give_a_model(case, frame):
    assert_probabilities(xlmine.from_json(fit(case, frame).to_json()).predict_proba(frame))


def test_folds_may_lack_classes_levels_and_values(case):
    examples = select(table(), "y").examples
    rows = examples.rows
    size, colour = rows.names.index("size"), rows.names.index("colour")
    first_level = rows.values[colour] == 0
    without_level = trainer(case).fit(examples.take(~first_level & (examples.y != 1)))
    given = without_level.probabilities(rows)
    assert_probabilities(given)
    assert given[:, 1].max() < 0.2
    blanked = rows.with_values(colour, np.where(first_level, -1, rows.values[colour]).astype(np.int32))
    np.testing.assert_allclose(given, without_level.probabilities(blanked), atol=1e-9)
    assert_probabilities(trainer(case).fit(examples.take(rows.blank(size))).probabilities(rows))
    assert (trainer(case).fit(examples.take(examples.y == 2)).probabilities(rows).argmax(axis=1) == 2).all()


def test_costs_and_cut_off_decide(case):
    frame = table().query("y != 'rare'")
    costly, cut = fit(case, frame, costs="yes>no=4"), fit(case, frame, positive="yes", cutoff=0.83)
    chance = costly.predict_proba(frame)["yes"]
    clear = ~np.isclose(chance, 0.2)
    assert (costly.predict(frame) == "yes")[clear].equals((chance > 0.2)[clear])
    assert (cut.predict(frame) == "yes").equals(cut.predict_proba(frame)["yes"] >= 0.83)


def test_training_can_be_cancelled(case):
    def cancel(doing, done):
        raise progress.Cancelled

    examples = select(table(), "y").examples
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        trainer(case).fit(examples)


def places(data):
    """Every (container, key) in a JSON tree, with only the ends of long lists."""
    keys = (
        list(data) if isinstance(data, dict) else sorted({0, len(data) - 1}) if isinstance(data, list) and data else []
    )
    for key in keys:
        yield data, key
        yield from places(data[key])


def test_edited_json_gives_a_working_model_or_a_clear_error(case):
    rng, text, frame = random.Random(0), model(case).to_json(), table(12)
    for attempt in range(150):
        data = json.loads(text)
        container, key = rng.choice(list(places(data["predictor"] if attempt % 5 else data)))
        if rng.random() < 0.15:
            del container[key]
        else:
            container[key] = rng.choice(NONSENSE)
        try:
            edited = xlmine.from_json(json.dumps(data))
            given = edited.predict_proba(frame)
        except XlmineError:
            continue
        assert_probabilities(given)
        assert isinstance(edited.predictor.size(), str)
        assert all(isinstance(note, str) for note in edited.predictor.notes())


@pytest.mark.parametrize("inputs", [None, ["size", "joined"]], ids=["mixed", "two numbers"])
def test_every_sheet_renders(case, inputs, tmp_path):
    examples, chosen = select(table(), "y", inputs).examples, trainer(case)
    validation = validate(chosen, examples, Plan("holdout"))
    trained = Trained("Model", chosen.fit(examples, keep=True), chosen, examples, validation)
    sheets = classifier_sheets.build(trained, inputs and ["Decision Boundary"])
    write_workbook(sheets, tmp_path / "sheets.xlsx")
    book = openpyxl.load_workbook(tmp_path / "sheets.xlsx", read_only=True)
    assert book.sheetnames == [sheet.role for sheet in sheets]
    assert book.sheetnames[0] == ("Decision Boundary" if inputs else "Summary")
    book.close()
