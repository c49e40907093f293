import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import written
from tests.support.needs import ROOT, public_file
from workbooks.table_tools import MISTAKES, invoices
from xlmine.data.selection import select_inputs
from xlmine.insight.exceptions.search import NOTICEABLE, find_exceptions


@pytest.fixture
def odd_cells(run, tmp_path):
    def odd_cells(frame, *arguments):
        frame.to_csv(tmp_path / "in.csv", index=False)
        return run("exceptions", tmp_path / "in.csv", *arguments, "--json").json["cells"]

    return odd_cells


def test_the_samples_mistakes_come_first_with_their_true_values_and_links(run, tmp_path):
    sample, out = ROOT / "workbooks" / "invoices.xlsx", tmp_path / "out.xlsx"
    cells = run("exceptions", sample, "-o", out, "--json").json["cells"]
    spoiled, true = invoices(), invoices(spoiled=False)
    assert {cell["row"] - 2: cell["column"] for cell in cells[:5]} == MISTAKES
    assert len(cells) <= 7
    for cell in cells[:5]:
        at = cell["row"] - 2, cell["column"]
        assert cell["value"] == spoiled.at[at]
        if cell["column"] != "Days to deliver":
            assert cell["expected"] == true.at[at]

    book = openpyxl.load_workbook(out)
    assert list(book["Invoices"].values) == list(openpyxl.load_workbook(sample)["Invoices"].values)
    lines = written.table(book["Exceptions"], "Cell")
    for line, cell in zip(lines, cells, strict=True):
        assert book["Invoices"][line["Cell"]].value == line["Value"] == cell["value"]
        assert line["Invoice"] == spoiled.Invoice[cell["row"] - 2]
        assert written.locate(book["Exceptions"], line["Cell"]).hyperlink.location.endswith("!" + line["Cell"])
    assert f"City = {spoiled.City[118]}" in next(line["Why"] for line in lines if line["Column"] == "Region")


def test_unrelated_columns_of_any_shape_give_next_to_nothing_unless_more_is_asked_for(odd_cells):
    random = np.random.default_rng(0)
    noise = {
        "Normal": random.normal(size=500).round(2),
        "Skewed": random.lognormal(3, 1, 500).round(1),
        "Mostly zero": np.where(random.random(500) < 0.9, 0, random.integers(1, 90, 500)),
        "Rare class": random.choice(["a", "b", "c"], 500, p=[0.6, 0.38, 0.02]),
    }
    assert len(odd_cells(pd.DataFrame(noise))) <= 5
    assert len(odd_cells(pd.DataFrame(noise), "--top", "2%")) == 10


@pytest.mark.parametrize("work_out", [np.multiply, np.subtract])
def test_a_total_that_is_a_little_off_is_blamed_and_given_its_exact_value(odd_cells, work_out):
    table = invoices(80, spoiled=False)[["Product", "Unit price", "Quantity"]]
    totals = work_out(table["Unit price"], table["Quantity"]).round(2)
    cells = odd_cells(table.assign(Total=totals.mask(totals.index == 30, (totals * 1.04 + 3).round(2))))
    assert (cells[0]["row"], cells[0]["column"]) == (32, "Total")
    assert cells[0]["expected"] == pytest.approx(totals[30], abs=0.011)


def test_a_lone_column_has_its_wild_values_found_even_where_they_hide_behind_each_other(odd_cells):
    ages = [*range(20, 80), 430, 999, None]
    assert [cell["value"] for cell in odd_cells(pd.DataFrame({"Age": ages}))] == [999, 430]


def test_dates_and_misspellings_are_found(odd_cells):
    ordered = pd.date_range("2024-01-01", periods=300)
    table = pd.DataFrame({"Ordered": ordered, "Sent": ordered + pd.Timedelta(days=2), "Fuel": ["Petrol", "Gas"] * 150})
    table.loc[7, "Sent"], table.loc[20, "Fuel"] = pd.Timestamp("2042-01-10"), "Petorl"
    found = {cell["row"]: (cell["value"], cell["expected"]) for cell in odd_cells(table)}
    assert found[9][0] == "2042-01-10" and found[9][1].startswith("2024-01")
    assert found[22][0] == "Petorl"


COLUMNS = {
    "plain": lambda random, rows: random.normal(size=rows),
    "huge": lambda random, rows: random.choice([-1e300, 1e300, 0, 1, 2, 3], rows),
    "tiny": lambda random, rows: random.random(rows) * 1e-200,
    "one apart": lambda random, rows: np.arange(rows) == 3,
    "gappy": lambda random, rows: np.where(random.random(rows) < 0.3, np.nan, random.integers(0, 9, rows)),
    "labels": lambda random, rows: random.choice(["a", "b", "=1", None], rows),
    "dates": lambda random, rows: pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
}


@settings(max_examples=6)
@given(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=3), st.integers(10, 40), st.integers(0, 99))
def test_any_table_gives_filled_cells_once_each_and_worst_first(kinds, size, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({f"{kind} {at}": COLUMNS[kind](random, size) for at, kind in enumerate(["plain", *kinds])})
    rows = select_inputs(table, list(table))[0]
    cells = find_exceptions(rows, NOTICEABLE)
    assert len({(cell.row, cell.column) for cell in cells}) == len(cells)
    assert [cell.surprise for cell in cells] == sorted((cell.surprise for cell in cells), reverse=True)
    assert not any(rows.blank(cell.column)[cell.row] for cell in cells)
    assert np.isfinite([(cell.expected, cell.surprise) for cell in cells]).all()


def test_a_hidden_column_is_not_shown(run, tmp_path):
    book = openpyxl.load_workbook(ROOT / "workbooks" / "invoices.xlsx")
    book["Invoices"].column_dimensions["I"].hidden = True
    book.save(tmp_path / "in.xlsx")
    facts = run("exceptions", tmp_path / "in.xlsx", "--ignore", "City,Region,Product,Department", "--json").json
    assert facts["excluded"]["Days to deliver"].startswith("Hidden")
    assert "Days to deliver" not in {cell["column"] for cell in facts["cells"]}


@pytest.mark.parametrize(
    ("shape", "arguments", "said"),
    [((5, 3), (), "With 5 rows"), ((12, 151), (), "at most 150 columns"), ((12, 2), ("--top", "few"), 'not "few"')],
)
def test_a_table_that_cannot_be_checked_is_refused(run, tmp_path, shape, arguments, said):
    pd.DataFrame(np.random.default_rng(0).random(shape)).add_prefix("x").to_csv(tmp_path / "in.csv", index=False)
    ran = run("exceptions", tmp_path / "in.csv", *arguments)
    assert ran.code == 2 and said in ran.err


def test_the_toyota_files_typing_error_comes_first(run, tmp_path):
    columns = "Price,KM,Fuel_Type,HP,CC,Weight"
    toyota = public_file("field/ToyotaCorolla.csv")
    first = run("exceptions", toyota, "--inputs", columns, "-o", tmp_path / "out.xlsx", "--json").json["cells"][0]
    assert (first["column"], first["value"], first["expected"]) == ("CC", 16000, 1600)
