import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics as peer

import xlmine
from tests.support import office, written
from tests.support.needs import public_file
from tests.training.tables import customers
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.interface import Source

PAST, LATER = customers(400), customers(1000, seed=1)
TRUTH = (LATER["y"] == "Yes").to_numpy()


@pytest.fixture(scope="module")
def chance():
    return xlmine.fit(PAST, "y", "logistic").predict_proba(LATER)["Yes"].to_numpy()


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """A model of Past, tested on Later."""
    path = tmp_path_factory.mktemp("evaluate") / "book.xlsx"
    untidy = LATER[:50].rename(columns={"y": "Outcome", "weak": "Other"})
    untidy.loc[:2, "Outcome"] = [None, None, "Maybe"]
    sheets = {"Past": PAST, "Later": LATER, "Untidy": untidy, "Unlabelled": LATER[:9].assign(y=None)}
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    request = ClassifyRequest(
        target="y", source=Source("Past"), test=Source("Later"), algorithm="logistic", sheets=["Accuracy", "Profit"]
    )
    classify(FileWorkbook(path, in_place=True), request)
    return path


def beside(sheet, label):
    return written.locate(sheet, label).offset(column=1)


def edited(book, path, amounts):
    loaded = openpyxl.load_workbook(book)
    for label, amount in amounts.items():
        beside(loaded["Profit"], label).value = amount
    loaded.save(path)
    return path


def test_the_accuracy_sheet_matches_scikit_learn(book, chance):
    sheet, predicted = written.values(book)["Accuracy"], chance > 0.5
    expected = {
        "Accuracy": peer.accuracy_score(TRUTH, predicted),
        "Kappa": peer.cohen_kappa_score(TRUTH, predicted),
        "AUC": peer.roc_auc_score(TRUTH, chance),
        "Log-loss": peer.log_loss(TRUTH, chance),
    }
    assert {name: beside(sheet, name).value for name in expected} == pytest.approx(expected)
    yes = written.table(sheet, "Class")[1]
    figures = peer.precision_recall_fscore_support(TRUTH, predicted, average="binary")[:3]
    assert (yes["Precision"], yes["Recall"], yes["F1"]) == pytest.approx(figures)
    tenths = TRUTH[np.argsort(-chance)].reshape(10, -1).sum(axis=1)
    deciles = written.table(sheet, "Decile")[:10]
    assert [row["Yes rows"] for row in deciles] == pytest.approx(tenths)
    assert [row["Cumulative gain"] for row in deciles] == pytest.approx(tenths.cumsum() / TRUTH.sum())
    assert len(sheet._charts) == 4


def test_the_profit_sheet_recalculates_and_scoring_uses_its_cutoff(book, chance, run, tmp_path):
    amounts = {"Rows to choose from": 50_000, "Fixed cost": 900, "Cost per row contacted": 3, "Revenue per response": 5}
    paying = edited(book, tmp_path / "paying.xlsx", amounts)
    losing = edited(book, tmp_path / "losing.xlsx", amounts | {"Revenue per response": 2})
    results = office.convert([book, paying, losing], "xlsx", tmp_path / "out")
    untouched, changed, hopeless = (written.values(path)["Profit"] for path in results)
    for label in ("Best cut-off", "Profit", "Rows contacted", "Responses", "Profit from contacting everybody"):
        stored = written.locate(written.values(book)["Profit"], label, after=5).offset(column=1)
        assert untouched[stored.coordinate].value == pytest.approx(stored.value)

    profits = 50 * np.cumsum(5 * TRUTH[np.argsort(-chance)] - 3) - 900
    contacted = profits.argmax() + 1
    assert written.locate(changed, "Profit", after=5).offset(column=1).value == pytest.approx(profits.max())
    assert (chance >= beside(changed, "Best cut-off").value).sum() == contacted
    assert beside(hopeless, "Best cut-off").value == "Contact nobody"

    facts = run("score", paying, "--sheet", "Later", "--cutoff", "profit", "--json").json
    scores = written.table(written.values(facts["output"])["Scores"], "Predicted y")
    assert sum(row["Predicted y"] == "Yes" for row in scores) == contacted
    assert "no cut-off makes a profit" in run("score", losing, "--sheet", "Later", "--cutoff", "profit").err


def test_an_amount_that_is_not_a_number_is_named(book, run, tmp_path):
    path = edited(book, tmp_path / "typed.xlsx", {"Fixed cost": "ten"})
    assert '"Fixed cost" on the sheet "Profit"' in run("score", path, "--sheet", "Later", "--cutoff", "profit").err


def test_a_stored_model_is_measured_on_another_table(book, chance, run, tmp_path):
    LATER.to_csv(tmp_path / "later.csv", index=False)
    facts = run("evaluate", tmp_path / "later.csv", "--from", book, "--json").json
    assert facts["auc"] == pytest.approx(peer.roc_auc_score(TRUTH, chance))
    assert facts["confusion"] == peer.confusion_matrix(TRUTH, chance > 0.5).tolist()
    assert (facts["sheets"], facts["warnings"]) == (["Evaluation"], [])


def test_evaluating_on_the_training_rows_is_warned_of(book, run, tmp_path):
    facts = run("evaluate", book, "--sheet", "Past", "-o", tmp_path / "out.xlsx", "--json").json
    assert facts["new_rows"] == 0 and facts["warnings"][0].startswith("The model learned from all 400 rows")
    assert facts["warnings"][0] in written.text(written.values(facts["output"])["Evaluation"])


def test_renamed_columns_are_matched_and_rows_without_a_known_class_counted(book, run, tmp_path):
    flags = ("--sheet", "Untidy", "--target", "Outcome", "--match", "weak=Other", "-o", tmp_path / "out.xlsx")
    facts = run("evaluate", book, *flags, "--json").json
    assert facts["rows"] == 47
    assert [warning[:11] for warning in facts["warnings"]] == ["2 of the 50", "1 of the 50"]


def test_a_table_without_true_classes_is_refused(book, run, tmp_path):
    ran = run("evaluate", book, "--sheet", "Unlabelled", "-o", tmp_path / "out.xlsx")
    assert (ran.code, "use Score" in ran.err) == (2, True)


def test_the_microsoft_samples_test_sheet_is_part_of_its_source(run, tmp_path):
    flags = (
        "--sheet",
        "Source Data",
        "--test-sheet",
        "Testing Data",
        "--sheets",
        "Accuracy",
        "-o",
        tmp_path / "o.xlsx",
    )
    facts = run(
        "classify", public_file("field/DMAddins_SampleData.xlsx"), "--target", "BikeBuyer", *flags, "--json"
    ).json
    assert any(warning.startswith("All 3,000 test rows also occur") for warning in facts["warnings"])
