from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

from tests.support import written
from tests.support.needs import ROOT

CAMPAIGN = ROOT / "workbooks" / "campaign.xlsx"
MESSY = [
    ["ID", "Age", "Town", "Joined", "Member", "Note", "Buys"],
    ["007", 20, "Leeds", datetime(2024, 1, 1), 1, "=1+1", "No"],
    ["008", 22, "Leeds", datetime(2024, 1, 3), 0, "=1+1", "No"],
    ["009", None, "York", None, 1, "b", "Yes"],
    ["010", 24, None, datetime(2024, 1, 9), 1, "b", "No"],
    ["011", 26, "Leeds", datetime(2024, 1, 2), 0, "b", None],
    ["012", 300, "Hull", datetime(2024, 1, 5), 0, "b", "Yes"],
]


@pytest.fixture
def messy(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in MESSY:
        book.active.append(row)
    book.active["F2"].data_type = book.active["F3"].data_type = "s"
    book.save(tmp_path / "messy.xlsx")
    return tmp_path / "messy.xlsx"


@pytest.fixture
def prepared(run, tmp_path):
    def prepared(path, *arguments):
        facts = run("prepare", path, *arguments, "-o", tmp_path / "out.xlsx", "--json").json
        return written.values(facts["output"]), facts

    return prepared


def frame(sheet):
    header, *rows = sheet.values
    return pd.DataFrame(rows, columns=header)


def test_only_the_recorded_cells_change_and_the_source_stays(prepared, messy):
    before = messy.read_bytes()
    book, facts = prepared(messy, "--target", "Buys", "--outliers", "cap", "--blanks", "median", "--fill", "Town=?!")
    expected = [list(row) for row in MESSY]
    expected[3][1], expected[3][3], expected[4][2], expected[6][1] = 24, datetime(2024, 1, 3), "?!", 32
    assert [list(row) for row in book["Prepared Data"].values] == expected
    assert [list(row) for row in book["Data"].values] == MESSY and messy.read_bytes() == before
    assert [list(line.values()) for line in written.table(book["Changed Cells"], "Source row")] == [
        [4, "Age", "Blanks", "(blank)", 24],
        [4, "Joined", "Blanks", "(blank)", datetime(2024, 1, 3)],
        [5, "Town", "Blanks", "(blank)", "?!"],
        [7, "Age", "Outliers", 300, 32],
    ]
    assert facts["changes"][0] == {
        "step": "Outliers",
        "column": "Age",
        "change": "Capped values outside 16 to 32",
        "rows": 1,
    }
    assert written.locate(book["Preparation"], "Age, after").offset(0, 4).value == 32


def test_removed_rows_are_listed_with_their_reasons(prepared, messy):
    book, facts = prepared(messy, "--inputs", "Age", "--outliers", "remove", "--blanks", "drop")
    assert frame(book["Prepared Data"])["ID"].tolist() == ["007", "008", "010", "011"]
    lines = written.table(book["Changed Cells"], "Source row")
    assert [(line["Source row"], line["Step"], line["Became"]) for line in lines] == [
        (4, "Blanks", "(row removed)"),
        (7, "Outliers", "(row removed)"),
    ]
    assert facts["tables"] == {"Prepared Data": 4}


def test_labels_become_numbers_and_numbers_labels(prepared, messy):
    changes = ["Member: 1=Gold", "Buys: Yes=1", "Buys: No=0", "Age: 300="]
    changes.append('{"Town": {"York": "Leeds", "Hull": "=A1"}}')
    book, _ = prepared(messy, "--target", "Buys", *(f"--relabel={change}" for change in changes))
    columns = {name: cells for name, *cells in zip(*book["Prepared Data"].values, strict=True)}
    assert columns["Member"] == ["Gold", 0, "Gold", "Gold", 0, 0]
    assert columns["Buys"] == [0, 0, 1, 0, None, 1]
    assert columns["Town"] == ["Leeds", "Leeds", "Leeds", None, "Leeds", "=A1"]
    assert columns["Age"] == [20, 22, None, 24, 26, None]


def test_flags_are_new_columns_and_rescaled_numbers_keep_their_names(prepared, messy):
    done = frame(prepared(messy, "--outliers", "flag", "--normalise", "min-max")[0]["Prepared Data"])
    assert list(done) == [*MESSY[0], "Age outlier"]
    assert done["Age outlier"].tolist() == ["No"] * 5 + ["Yes"]
    assert done["Age"].dropna().tolist() == approx([0, 2 / 280, 4 / 280, 6 / 280, 1])


def test_a_split_learns_from_the_training_rows_and_is_a_source_afterwards(prepared, run, campaign):
    book, facts = prepared(CAMPAIGN, "--target", "Response", "--holdout", "30%", "--normalise", "z-score")
    training, test = frame(book["Training Data"]), frame(book["Test Data"])
    key = campaign.columns[0]
    assert sorted([*training[key], *test[key]]) == sorted(campaign[key])
    assert test["Response"].value_counts().to_dict() == {"No": 11, "Yes": 4}
    sms = campaign.set_index(key)["SMS"]
    known = sms[training[key]]
    assert test["SMS"].tolist() == approx(((sms[test[key]] - known.mean()) / known.std()).tolist())
    flags = ["--target", "Response", "--sheet", "Training Data", "--test-sheet", "Test Data", "--sheets", "Summary"]
    assert run("classify", facts["output"], *flags, "--json").json["rows"] == 35


@pytest.mark.parametrize(
    ("flags", "counts"),
    [
        (["--sample", "50%", "--stratify"], {"No": 18, "Yes": 7}),
        (["--balance", "undersample"], {"No": 14, "Yes": 14}),
        (["--balance", "oversample"], {"No": 36, "Yes": 36}),
        (["--balance", "undersample", "--sample", "10"], {"No": 5, "Yes": 5}),
        (["--sample", "500"], {"No": 36, "Yes": 14}),
    ],
)
def test_samples_have_the_classes_asked_for(prepared, campaign, flags, counts):
    done = frame(prepared(CAMPAIGN, "--target", "Response", *flags)[0]["Prepared Data"])
    assert done["Response"].value_counts().to_dict() == counts
    assert set(map(tuple, done.to_numpy())) <= set(map(tuple, campaign.to_numpy()))


def test_a_seed_fixes_the_sample(prepared):
    drawn = [frame(prepared(CAMPAIGN, "--sample", 10, "--seed", seed)[0]["Prepared Data"]) for seed in (1, 1, 2)]
    assert len(drawn[0]) == 10 and drawn[0].equals(drawn[1]) and not drawn[0].equals(drawn[2])


def test_the_ranking_has_the_worked_weights_and_the_components_their_chart(prepared, campaign):
    book, facts = prepared(CAMPAIGN, "--target", "Response", "--select", 3, "--select-by", "gain", "--pca", 1)
    ranking = written.table(book["Feature Ranking"], "Rank")
    assert [(line["Input"], line["Kept"]) for line in ranking][2:] == [("Profession", "Yes"), ("Gender", "No")]
    assert [line["Information gain"] for line in ranking] == approx([0.3160, 0.1176, 0.1103, 0.0683], abs=5e-5)
    assert facts["columns"][1:] == ["Profession", "Response", "PC1"]
    r = campaign["SMS"].corr(campaign["Voice"])
    sheet = book["Principal Components"]
    assert [line["Eigenvalue"] for line in written.table(sheet, "Component")[:2]] == approx([1 + abs(r), 1 - abs(r)])
    assert np.abs([line["PC1"] for line in written.table(sheet, "Column")[:2]]) == approx(((1 + abs(r)) / 2) ** 0.5)
    assert len(openpyxl.load_workbook(facts["output"])["Principal Components"]._charts) == 1
    assert facts["warnings"] == []


def test_a_second_run_keeps_the_first(run, messy):
    for _ in range(2):
        ran = run("prepare", messy, "--sheet", "Data", "--sample", 3, "--in-place")
    assert '"Prepared Data 2" has 3 rows and 7 columns.' in ran.out
    assert written.values(messy).sheetnames == [
        "Data",
        "Preparation",
        "Prepared Data",
        "Preparation 2",
        "Prepared Data 2",
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "nothing to do"),
        (["--select", "2"], "needs a target"),
        (["--balance", "undersample"], "needs a target"),
        (["--stratify", "--target", "Buys"], "how large"),
        (["--sample", "0"], "The sample must be"),
        (["--holdout", "30"], "such as 30%"),
        (["--blanks", "zero"], "one of mean, median, drop"),
        (["--fill", "Age"], "--fill takes NAME=VALUE"),
        (["--fill", "Buys=No", "--target", "Buys"], "invent answers"),
        (["--inputs", "Agee", "--blanks", "mean"], 'Did you mean "Age"'),
        (["--inputs", "Town", "--pca", "2"], "columns of numbers"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(run, messy, flags, words):
    ran = run("prepare", messy, *flags)
    assert ran.code == 2 and words in ran.err
    assert list(messy.parent.iterdir()) == [messy]


@pytest.mark.parametrize(
    ("algorithm", "steps"),
    [
        ("cart", ["normalise=z-score", "balance=oversample", "relabel=Gender: Male=M"]),
        ("tan", ["select=3", "outliers=flag", "outlier_limit=0.5"]),
        ("logistic", ["pca=1", "outliers=remove"]),
        ("svm", ["pca=1", "balance=undersample"]),
    ],
)
def test_a_model_with_steps_writes_its_sheets_and_scores(run, tmp_path, algorithm, steps):
    flags = [f"--set={step}" for step in steps] + ["--inputs", "SMS,Voice"] * (algorithm == "svm")
    out = tmp_path / "out.xlsx"
    facts = run(
        "classify", CAMPAIGN, "--target", "Response", "--algorithm", algorithm, *flags, "-o", out, "--json"
    ).json
    assert ("Principal Components" in facts["sheets"]) == ("pca=1" in steps)
    assert run("score", out, "--sheet", "Customers", "--reason", "--in-place").code == 0
    book = written.values(out)
    assert "Scoring repeats them" in written.text(book["Summary"])
    strengths = {line["Input"]: line["Strength"] for line in written.table(book["Summary"], "Input")}
    assert strengths["SMS"] > 0
    assert len(written.table(book["Scores"], "Row")) == 50
    if algorithm == "cart":
        assert "SMS (z-score)" in written.text(book["Rules"]) and "SMS (z-score)" in written.text(book["Scores"])


def test_compare_judges_a_balanced_model_by_its_own_predictions(run, campaign, tmp_path):
    campaign.assign(Response=pd.cut(campaign["SMS"], [0, 90, 120, 200], labels=[*"abc"])).to_csv(tmp_path / "c.csv")
    flags = ["--target", "Response", "--inputs", "Voice,Gender", "--set", "balance=oversample", "--folds", 3, "--json"]
    compared = run("compare", tmp_path / "c.csv", "--algorithms", "logistic", "--metric", "accuracy", *flags).json
    [entry] = [entry for entry in compared["leaderboard"] if entry["algorithm"] == "logistic"]
    assert entry["score"] == compared["accuracy"] < compared["baseline"]


def test_a_balanced_trees_lift_is_against_the_real_mix(run, tmp_path):
    flags = ["--target", "Response", "--set", "balance=oversample", "--sheets", "Rules", "-o", tmp_path / "out.xlsx"]
    rules = written.table(written.values(run("classify", CAMPAIGN, *flags, "--json").json["output"])["Rules"], "Rule")
    assert [rule["Lift"] for rule in rules] == approx([rule["P(Yes)"] / (14 / 50) for rule in rules])


def test_what_was_hidden_stays_hidden_and_formats_stay_in_prepared_and_binned_data(run, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Salary", "Share", "Age"],
        *([1000 * n, n / 40, None if n == 5 else 20 + n % 7] for n in range(1, 30)),
    ]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0.0%"
    book.active.column_dimensions["A"].hidden = book.active.row_dimensions[3].hidden = True
    book.save(path := tmp_path / "book.xlsx")
    assert run("prepare", path, "--blanks", "median", "--in-place").code == 0
    assert run("explore", path, "--sheet", "Sheet", "--write-binned", "--in-place").code == 0
    book = openpyxl.load_workbook(path)
    for sheet in (book["Prepared Data"], book["Binned Data"]):
        assert sheet.column_dimensions["A"].hidden and sheet.row_dimensions[3].hidden
        assert not sheet.row_dimensions[2].hidden and sheet["B2"].number_format == "0.0%"
    assert book["Binned Data"]["D1"].value == "Salary (binned)" and book["Binned Data"].column_dimensions["D"].hidden
