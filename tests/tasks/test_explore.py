import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

from tests.support import written
from tests.support.needs import ROOT
from xlmine.tasks.explore import ExploreRequest, explore
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.interface import Source

CAMPAIGN = ROOT / "workbooks" / "campaign.xlsx"


@pytest.fixture
def explored(run, tmp_path):
    def explored(path, *arguments):
        return written.values(run("explore", path, *arguments, "-o", tmp_path / "out.xlsx", "--json").json["output"])

    return explored


@pytest.mark.parametrize(
    ("column", "edges", "no", "yes"),
    [
        ("SMS", [21, 45.4, 69.8, 94.2, 118.6, 143], [10, 13, 6, 5, 2], [0, 1, 2, 6, 5]),
        ("Voice", [30, 57.4, 84.8, 112.2, 139.6, 167], [18, 9, 7, 2, 0], [2, 4, 5, 0, 3]),
    ],
)
def test_five_equal_width_bins_hold_the_worked_counts(explored, column, edges, no, yes):
    bins = written.table(explored(CAMPAIGN, "--column", column, "--target", "Response")["Explore"], "Bin")
    assert [bins[0]["From"], *(row["To"] for row in bins)] == edges
    assert ([row["No"] for row in bins], [row["Yes"] for row in bins]) == (no, yes)
    assert [row["% Yes"] for row in bins] == approx([y / (n + y) for n, y in zip(no, yes, strict=True)])


def test_every_column_but_the_key_gets_statistics_and_a_chart(explored, campaign, tmp_path):
    book = explored(CAMPAIGN, "--sheet", "Customers")
    assert len(openpyxl.load_workbook(tmp_path / "out.xlsx")["Explore"]._charts) == 5
    sheet, sms = book["Explore"], campaign["SMS"]
    found = {
        row["Statistic"]: row["Value"] for row in written.table(sheet, "Statistic", written.locate(sheet, "SMS").row)
    }
    expected = {"Mean": sms.mean(), "Standard deviation": sms.std(), "Skewness": sms.skew(), "Blanks": 0}
    expected |= {"Lower quartile": sms.quantile(0.25), "Distinct values": sms.nunique()}
    assert {name: found[name] for name in expected} == approx(expected)
    overview = {row["Column"]: row for row in written.table(book["Explore Overview"], "Column")}
    assert (overview["Gender"]["Most common"], overview["Voice"]["Maximum"]) == ("Male", 167)


def test_blanks_rare_categories_and_empty_columns_are_all_counted(run, tmp_path):
    towns = [*["Big"] * 60, *(f"Town {i}" for i in range(30)), *[None] * 10]
    frame = pd.DataFrame({"Town": towns, "Empty": None, "Same": 7, "Day": pd.date_range("2025-01-01", periods=100)})
    frame.to_excel(tmp_path / "in.xlsx", index=False)
    columns = run("explore", tmp_path / "in.xlsx", "--bins", "2", "--json").json["columns"]
    counts = columns["Town"]["counts"]
    assert (counts["Big"], counts["(11 others)"], counts["(blank)"], sum(counts.values())) == (60, 11, 10, 100)
    assert (columns["Empty"]["counts"], columns["Same"]["counts"]) == ({"(blank)": 100}, {"7": 100})
    assert columns["Day"]["counts"] == {"2025-01-01 to 2025-02-19": 50, "2025-02-20 to 2025-04-10": 50}


def test_entropy_bins_cut_where_the_class_changes_and_ignore_unlabelled_rows(run, tmp_path):
    frame = pd.DataFrame({"x": np.arange(90), "y": ["a"] * 20 + ["b"] * 40 + [None] * 30})
    frame.to_csv(tmp_path / "in.csv", index=False)
    facts = run("explore", tmp_path / "in.csv", "--column", "x", "--method", "entropy", "--target", "y", "--json").json
    assert facts["columns"]["x"]["counts"] == {"0 to 19": 20, "20 to 89": 70}


def test_binned_columns_go_to_a_new_sheet_that_can_be_classified(explored, run, tmp_path):
    rows = written.table(explored(CAMPAIGN, "--column", "SMS", "--write-binned")["Binned Data"], "Customer ID")
    assert [(row["SMS"], row["SMS (binned)"]) for row in rows[:4]] == [
        (45, "21 to 45"),
        (32, "21 to 45"),
        (57, "46 to 69"),
        (120, "119 to 143"),
    ]
    facts = run("classify", tmp_path / "out.xlsx", "--sheet", "Binned Data", "--target", "Response", "--json").json
    assert facts["inputs"]["SMS (binned)"] == "categorical"


def test_binned_columns_go_beside_the_data(tmp_path):
    request = ExploreRequest(source=Source("Customers"), columns=["Voice"], binned="beside")
    explore(FileWorkbook(CAMPAIGN, tmp_path / "out.xlsx"), request)
    sheet = written.values(tmp_path / "out.xlsx")["Customers"]
    assert [sheet[cell].value for cell in ("G1", "E2", "G2")] == ["Voice (binned)", 100, "85 to 112"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--column", "SMSS"], 'Did you mean "SMS"?'),
        (["--method", "entropy"], "target"),
        (["--method", "equal"], "equal-width"),
        (["--bins", "0"], "from 2 to 100"),
        (["--column", "Gender", "--write-binned"], "only numbers and dates"),
    ],
)
def test_a_mistake_is_named(run, tmp_path, arguments, message):
    ran = run("explore", CAMPAIGN, "--sheet", "Customers", "-o", tmp_path / "out.xlsx", *arguments)
    assert ran.code == 2 and message in ran.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("edges", ["SMS=50,100", "sms = 50; 100", "SMS=50, 100"])
def test_the_users_own_edges_each_start_a_bin(run, campaign, tmp_path, edges):
    flags = ["--sheet", "Customers", "--edges", edges, "--write-binned", "-o", tmp_path / "out.xlsx", "--json"]
    facts, sms = run("explore", CAMPAIGN, *flags).json, campaign["SMS"]
    counts = {"Under 50": (sms < 50).sum(), "50 to 99": sms.between(50, 99).sum(), "100 or more": (sms >= 100).sum()}
    assert facts["columns"]["SMS"]["counts"] == counts and facts["columns"]["SMS"]["edges"] == [21, 50, 100, 143]
    binned = written.table(written.values(facts["output"])["Binned Data"], "Customer ID")
    assert list(binned[0])[-3:] == ["Response", "SMS (binned)", "Voice (binned)"]
    assert sum(row["SMS (binned)"] == "Under 50" for row in binned) == counts["Under 50"]


@pytest.mark.parametrize(
    ("edges", "words"),
    [("SMS=100,50", "must rise"), ("SMS=a lot", "must be numbers"), ("Gender=1", "holds categories"), ("SMS", "NAME=")],
)
def test_edges_that_will_not_do_are_explained(run, tmp_path, edges, words):
    assert words in run("explore", CAMPAIGN, "--sheet", "Customers", "--edges", edges, "-o", tmp_path / "o.xlsx").err


def test_rounding_errors_are_shown_as_zero(run, tmp_path):
    (tmp_path / "even.csv").write_text("x\n" + "\n".join(str(n / 10) for n in range(-33, 34)))
    found = run("explore", tmp_path / "even.csv", "--json").json["columns"]["x"]["statistics"]
    assert (found["Mean"], found["Skewness"]) == (0, 0)
