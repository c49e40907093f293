import shutil

import openpyxl
import pandas as pd
import pytest

from tests.support.needs import ROOT
from tests.support.package import check_package
from tests.workbook.books import edit, model, store_in, tabs
from xlmine.tasks import models
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FROZEN = ROOT / "tests" / "fixtures" / "workbooks" / "version1.xlsx"


@pytest.fixture
def empty(tmp_path, campaign):
    campaign.to_excel(tmp_path / "empty.xlsx", sheet_name="Data", index=False)
    return tmp_path / "empty.xlsx"


@pytest.fixture
def path(empty):
    store_in(path := shutil.copy(empty, empty.with_name("book.xlsx")))
    return path


def listed(run, path):
    return {each["name"]: each for each in run("models", path, "--json").json["models"]}


def add_formulas(book):
    mine = book.create_sheet("Mine")
    mine["A1"], mine["A2"] = "=XLMINE_PREDICT(First_model,Data!A2:E2)", "=Rules!C14"
    mine["A3"] = '=First_model_2&"First_model"'
    book["Summary"]["A30"] = "=Rules!C14"


def test_listing_writes_nothing(run, empty, path):
    assert "holds no models" in run("models", empty).out
    ran = run("models", path)
    assert "naive-bayes, predicts Response" in ran.out and "Sheets: Summary, Rules" in ran.out
    entry = listed(run, path)["First"]
    assert (entry["defined_name"], entry["rows"], entry["problem"]) == ("First_model", 50, None)
    assert set(path.parent.iterdir()) == {empty, path}


def test_a_damaged_model_is_listed_as_such_and_can_be_deleted(run, path):
    def damage(book):
        [cell] = [cell for row in book["Models"] for cell in row if "xlmine-model" in str(cell.value)]
        cell.value = cell.value[:100]

    edit(path, damage)
    assert "edited or cut short" in listed(run, path)["First"]["problem"]
    assert run("models", path, "--delete", "First", "--in-place").code == 0
    assert openpyxl.load_workbook(path).sheetnames == ["Data"]


def test_renaming(run, path):
    output = run("models", path, "--rename", "first", "--to", "Buyers", "--json").json["output"]
    assert list(listed(run, output)) == ["Buyers"] and list(listed(run, path)) == ["First"]


def test_deleting_asks_before_a_formula_breaks(run, path):
    edit(path, add_formulas)
    impact = models.impact(FileWorkbook(path), "First")
    assert (impact.sheets, impact.formulas, impact.sheet_formulas) == (["Summary", "Rules"], ["Mine!A1"], ["Mine!A2"])
    assert "break at Mine!A1, Mine!A2" in impact.deleting() and "at Mine!A1, will give" in impact.replacing()
    refused = run("models", path, "--delete", "First", "--in-place")
    assert refused.code == 2 and "Mine!A1, Mine!A2" in refused.err and listed(run, path)
    assert run("models", path, "--delete", "First", "--force", "--in-place").code == 0
    check_package(path)
    book = openpyxl.load_workbook(path)
    assert (book.sheetnames, book["Mine"]["A2"].value) == (["Data", "Summary (old)", "Mine"], "=#REF!")
    assert [name.attr_text for name in book.defined_names.values()] == ["'Summary (old)'!$A$1"]


def test_importing_from_a_workbook_never_replaces_unasked(run, empty, path):
    for _ in range(2):
        assert run("models", empty, "--import", path, "--in-place").code == 0
    entries = listed(run, empty)
    assert list(entries) == ["First", "First 2"]
    assert entries["First"]["trained"] == listed(run, path)["First"]["trained"]
    assert Store(FileWorkbook(empty)).load("First 2").model.to_json() == model().to_json()
    assert "already a model" in run("models", empty, "--import", path, "--to", "First").err


def test_importing_json_over_a_model_keeps_its_name_in_formulas(run, path):
    (exported := path.with_name("model.json")).write_text(model(2.0).to_json(), "utf-16")
    assert run("models", path, "--import", exported, "--to", "First", "--force", "--in-place").code == 0
    stored = Store(FileWorkbook(path)).load()
    assert (stored.entry.defined_name, stored.model.to_json()) == ("First_model", model(2.0).to_json())
    assert "without its training settings" in run("models", path, "--retrain", "First").err
    exported.write_text('{"format": "other"}')
    assert "not an xlmine model" in run("models", path, "--import", exported).err


def test_retraining_uses_the_stored_options_on_the_grown_table(run, empty, campaign):
    settings = ["--algorithm", "naive-bayes", "--set", "laplace=2", "--sheets", "Summary", "--name", "First"]
    assert run("classify", empty, "--target", "Response", *settings, "--in-place").code == 0

    def grow(book):
        book.create_sheet("Mine")["A1"] = "=XLMINE_PREDICT(First_model,Data!A2:E2)&Summary!B1"
        for number, row in enumerate(campaign.head(10).values.tolist(), 51):
            book["Data"].append([number, *row[1:]])

    edit(empty, grow)
    assert run("models", empty, "--retrain", "First", "--in-place", "--json").json["rows"] == 60
    assert Store(FileWorkbook(empty)).load().model.options["laplace"] == 2
    book = openpyxl.load_workbook(empty)
    assert tabs(book) == ["Data", "Models", "Summary", "Mine"] and book.calculation.fullCalcOnLoad
    assert "#REF!" not in book["Mine"]["A1"].value + book.defined_names["First_model"].attr_text
    edit(empty, lambda book: book.remove(book["Data"]))
    assert 'trained on sheet "Data"' in run("models", empty, "--retrain", "First").err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--rename", "First"], "both names"),
        (["--to", "Other"], "both names"),
        (["--rename", "First", "--to", " "], "needs a name"),
        (["--delete", "Frist"], 'Did you mean "First"'),
        (["--delete", "First", "--retrain", "First"], "only one"),
        (["--model", "First"], "goes with --import"),
        (["--import", "missing.json"], "Cannot read"),
    ],
)
def test_mistakes(run, path, flags, message):
    ran = run("models", path, *flags)
    assert ran.code == 2 and message in ran.err
    assert not path.with_name("book-xlmine.xlsx").exists()


def test_a_workbook_of_the_first_release_still_works(run, tmp_path):
    """The file is never made again. Its model is Naive Bayes on the weather table, without smoothing."""
    day = pd.DataFrame([{"Outlook": "sunny", "Temperature": "cool", "Humidity": "high", "Windy": True}])
    yes, no = 9 / 14 * 2 / 9 * 3 / 9 * 3 / 9 * 3 / 9, 5 / 14 * 3 / 5 * 1 / 5 * 4 / 5 * 3 / 5
    path = shutil.copy(FROZEN, tmp_path)
    for _ in ("as it was saved", "retrained"):
        stored = Store(FileWorkbook(path)).load("Weather")
        assert stored.entry.sheets == {"Summary": "Summary", "Attribute Characteristics": "Attribute Characteristics"}
        assert stored.model.predict_proba(day).iloc[0].tolist() == pytest.approx([no / (yes + no), yes / (yes + no)])
        assert run("models", path, "--retrain", "Weather", "--in-place").code == 0
