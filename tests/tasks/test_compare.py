from pathlib import Path

import pytest

from tests.support import written
from tests.training.tables import customers, noise
from xlmine.tasks.retrain import retrain
from xlmine.workbook.file.workbook import FileWorkbook


@pytest.fixture
def table(tmp_path):
    customers().to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


def test_the_winner_is_stored_with_its_sheets_and_can_be_retrained(run, table):
    chosen = ("--algorithms", "cart, logistic", "--set", "cart.max_depth=1", "--set", "penalty=2", "--folds", 5)
    facts = run("compare", table, "--target", "y", *chosen, "--json").json
    assert (facts["winner"], facts["metric"], facts["model"]) == ("logistic", "auc", "y logistic")
    assert facts["sheets"][:2] == ["Comparison", "Summary"]
    sheet = written.values(facts["output"])["Comparison"]
    board = [row for row in written.table(sheet, "Algorithm") if row["Name"]]
    assert [row["Name"] for row in board] == ["logistic", "cart", "baseline"]
    assert [row["AUC"] for row in board] == pytest.approx([line["auc"] for line in facts["leaderboard"]])
    assert board[1]["Size"] == "2 leaves"
    assert "really better than the runner-up" in written.text(sheet)
    assert [len(chart.series) for chart in sheet._charts] == [4, 3, 3, 3]

    again = retrain(FileWorkbook(Path(facts["output"]), in_place=True), "y logistic")
    assert again.facts["auc"] == facts["auc"]


def test_on_noise_it_says_there_is_no_winner(run, tmp_path):
    noise(100, 5).to_csv(tmp_path / "noise.csv", index=False)
    facts = run("compare", tmp_path / "noise.csv", "--target", "y", "--algorithms", "naive-bayes,knn", "--json").json
    assert facts["winner"] is None
    assert "There is no winner" in written.text(written.values(facts["output"])["Comparison"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithms", "cart,logistc"], 'Did you mean "logistic"'),
        (["--metric", "acuracy"], 'Did you mean "accuracy"'),
        (["--algorithms", "cart", "--set", "kernel=linear"], 'no option "kernel"'),
        (["--set", "cart.seed=2"], "for cart alone"),
        (["--holdout", "0"], "has to test"),
    ],
)
def test_bad_requests_are_refused(run, table, flags, message):
    ran = run("compare", table, "--target", "y", *flags)
    assert (ran.code, message in ran.err) == (2, True)
    assert list(table.parent.iterdir()) == [table]


def test_the_search_sheet_lists_every_trial(run, table):
    options = ("--set", "algorithms=logistic,naive-bayes", "--set", "trials=7", "--set", "method=genetic")
    facts = run(
        "classify", table, "--target", "y", "--algorithm", "auto", *options, "--sheets", "Search", "--json"
    ).json
    sheet = written.values(facts["output"])["Search"]
    trials = written.table(sheet, "Trial", after=written.locate(sheet, "Every trial").row)
    scores = [row["AUC"] for row in trials]
    assert [row["Best so far"] for row in trials] == [max(scores[: end + 1]) for end in range(7)]
    assert "5 of them proposed by a genetic algorithm" in written.text(sheet)
    assert f"{facts['auc']:.3f} on rows that a search never saw" in written.text(sheet)


def test_an_amount_is_compared_as_one_and_its_winner_retrained(run, tmp_path):
    frame = customers()
    frame.assign(y=3 * frame["strong"] + noise(400, 1, 7)["x0"]).to_csv(tmp_path / "t.csv", index=False)
    facts = run(
        "compare", tmp_path / "t.csv", "--target", "y", "--algorithms", "cart,additive", "--folds", 4, "--json"
    ).json
    assert (facts["metric"], facts["leaderboard"][-1]["algorithm"]) == ("r-squared", "baseline")
    assert facts["leaderboard"][0]["r_squared"] == facts["r_squared"] == pytest.approx(0.9, abs=0.03)
    assert "always guessing the mean" in written.text(written.values(facts["output"])["Comparison"])
    again = retrain(FileWorkbook(Path(facts["output"]), in_place=True), facts["model"])
    assert again.facts["r_squared"] == facts["r_squared"]
