import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.support import written
from tests.support.needs import ROOT
from workbooks.table_tools import statement


@pytest.fixture
def filled(run, tmp_path):
    def filled(source, target, *arguments):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "in.csv", index=False)
            source = tmp_path / "in.csv"
        facts = run("fill", source, "--target", target, *arguments, "-o", tmp_path / "out.xlsx", "--json").json
        sheet = written.values(facts["output"])["Filled"]
        first = written.locate(sheet, "Guessed")
        return facts, pd.DataFrame(written.table(sheet, sheet.cell(first.row, 2).value, first.row - 1)), sheet

    return filled


def test_a_statement_is_categorised_from_its_words_as_well_as_promised(filled, run):
    facts, table, sheet = filled(ROOT / "workbooks" / "statement.xlsx", "Category")
    truth = statement()
    right = (table.Category == truth.Category).to_numpy()
    assert (facts["filled"], facts["examples"]) == (240, 60)
    assert right[:60].all() and table.Guessed[:60].isna().all() and (table.Guessed[60:] == "Yes").all()
    assert table.Description.tolist() == truth.Description.tolist()
    assert right[60:].mean() > 0.85
    assert facts["accuracy"] == approx(right[60:].mean(), abs=0.12)
    assert table.Confidence[60:].mean() == approx(right[60:].mean(), abs=0.12)
    assert f"right {facts['accuracy']:.0%} of the time" in written.text(sheet)

    again = run("estimate", facts["output"], "--sheet", "Filled", "--target", "Amount", "--in-place", "--json").json
    assert again["rows"] == 300 and "Confidence" in again["excluded"]


def test_amounts_keep_their_precision_and_their_ranges_hold(filled):
    random = np.random.default_rng(0)
    area, town = random.integers(40, 200, 450), random.choice(["Hull", "York"], 450)
    rent = (5 * area + 200 * (town == "York") + random.normal(0, 40, 450)).round()
    known = np.arange(450) % 3 == 0
    table = pd.DataFrame({"Area": area, "Town": town, "Rent": np.where(known, rent, np.nan)})
    facts, result, _ = filled(table.assign(Agent=np.where(known, np.where(rent > 700, "A", "B"), None)), "Rent")
    guessed = result[~known]
    assert "Agent" in facts["excluded"]
    assert (guessed.Rent % 1 == 0).all()
    # The mean size of a normal error is 0.8 of its standard deviation.
    assert facts["mae"] == approx(32, abs=6) and (guessed.Rent - rent[~known]).abs().mean() == approx(32, abs=6)
    assert ((guessed.Low <= rent[~known]) & (rent[~known] <= guessed.High)).mean() == approx(0.8, abs=0.08)


def test_on_noise_it_says_not_to_rely_on_the_guesses_and_numbers_stay_numbers(filled):
    random = np.random.default_rng(0)
    table = statement(120).assign(Category=[*random.integers(1, 4, 50).tolist(), "?", *[None] * 69])
    facts, result, sheet = filled(table, "Category")
    assert facts["filled"] == 70
    assert "Do not rely on the guesses" in written.text(sheet)
    assert set(result.Category.astype(int)) <= {1, 2, 3}
    assert result.Confidence.mean() < 0.55


def test_a_customers_other_rows_tell_its_blank(filled):
    random = np.random.default_rng(0)
    customers = random.integers(0, 25, 200)
    managers = random.choice(["Ann", "Bo", "Cy"], 25)[customers]
    table = pd.DataFrame(
        {"Customer ID": 70_000 + 13 * customers, "Manager": np.where(np.arange(200) < 150, managers, None)}
    )
    assert filled(table, "Manager")[1].Manager.tolist() == managers.tolist()


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (statement(40), "has no blank, so there is nothing to fill"),
        (statement(40, examples=4), "is filled in 4 rows"),
        (statement(40, examples=0), "is filled in 0 rows"),
        (statement(40, examples=20).assign(Date=1, Description="x", Amount=2), "No other column says anything"),
        (statement(40).assign(Category=["Bills"] * 20 + [None] * 20), "only one class"),
    ],
)
def test_a_column_that_cannot_be_filled_is_told_why(run, tmp_path, table, said):
    table.to_csv(tmp_path / "in.csv", index=False)
    ran = run("fill", tmp_path / "in.csv", "--target", "Category")
    assert ran.code == 2 and said in ran.err
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]
