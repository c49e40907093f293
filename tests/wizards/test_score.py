import openpyxl
import pandas as pd
import pytest

from tests.support import written
from xlmine.tasks.classify import ClassifyRequest, classify
from xlmine.workbook.file.workbook import FileWorkbook

CUSTOMER_5 = 0.5824
"""P(Yes) by hand, for Naive Bayes with a Laplace correction of 1."""


def at_outputs(user, sheet="Customers"):
    user.next()
    user.choose("Sheet", sheet)
    user.next(2)
    return user


def scores(path):
    sheet = written.values(path)["Scores"]
    return written.table(sheet, "Row")


def test_the_defaults_score_every_row_on_a_new_sheet(wizard, trained):
    at_outputs(wizard("score", trained)).finish()
    rows = scores(trained)
    assert [row["Customer ID"] for row in rows] == list(range(1, 51))
    assert rows[4]["P(Yes)"] == pytest.approx(CUSTOMER_5, abs=1e-4)


def test_the_top_rows_with_reasons_and_a_cut_off(wizard, trained):
    user = at_outputs(wizard("score", trained))
    user.click("Reason for the score")
    user.click(user.page.rows.buttons["top"])
    user.type(user.page.top, "ten")
    assert '"ten"' in user.refused()
    user.type(user.page.top, "40%")
    user.click(user.page.rule.buttons["cutoff"])
    user.type(user.page.cutoff, "30")
    assert "from 0 to 1" in user.refused()
    user.type(user.page.cutoff, "0.8")
    user.next()
    assert not user.control("Beside the data").isEnabled()
    assert not user.control("Ordinary formulas").isEnabled()
    user.finish()

    rows = scores(trained)
    assert [row["Rank"] for row in rows][:1] == [1] and len(rows) == 20
    assert all(row["Reason"] for row in rows)
    assert [row["Predicted Response"] for row in rows] == ["Yes" if row["P(Yes)"] >= 0.8 else "No" for row in rows]
    assert any(0.5 < row["P(Yes)"] < 0.8 for row in rows)


@pytest.mark.parametrize(("form", "ours"), [("Ordinary formulas", False), ("Worksheet functions", True)])
def test_live_scores_beside_the_data_under_spss_names(wizard, trained, form, ours):
    user = at_outputs(wizard("score", trained))
    user.click(user.page.spss)
    user.next()
    user.click("Beside the data")
    user.click(form)
    user.finish()
    cell = written.locate(openpyxl.load_workbook(trained)["Customers"], "$BP-Yes").offset(5)
    assert cell.data_type == "f"
    assert ("XLMINE_PROBABILITY" in cell.value) == ours
    assert written.values(trained)["Customers"][cell.coordinate].value == pytest.approx(CUSTOMER_5, abs=1e-4)


def test_a_model_from_another_file_and_columns_under_other_names(wizard, trained, picks, tmp_path, campaign):
    path = tmp_path / "new.xlsx"
    campaign.rename(columns={"SMS": "Texts", "Voice": "voice "}).to_excel(path, index=False)
    user = wizard("score", path)
    assert "no model" in user.refused()
    picks(path)
    user.click("From another file…")
    assert "holds no models" in user.message
    picks(trained)
    user.click("From another file…")
    user.next(2)
    assert user.control("Column for Voice").currentText() == "voice"
    assert 'Choose a column for "SMS"' in user.refused()
    user.choose("Column for SMS", "Texts")
    assert user.page.list.item(2, 3).text().startswith("45; 32")
    user.next(2)
    assert not user.control("Worksheet functions").isEnabled()
    user.finish()
    assert scores(path)[4]["P(Yes)"] == pytest.approx(CUSTOMER_5, abs=1e-4)


def test_what_a_model_or_a_mac_cannot_do_is_greyed_out_with_the_reason(wizard, sample):
    book = FileWorkbook(sample("campaign"), in_place=True)
    classify(book, ClassifyRequest(target="Response", algorithm="knn", sheets=[]))
    book.has_functions = False
    user = at_outputs(wizard("score", book), "Prospects")
    assert "no Profit sheet" in user.reads()
    user.next()
    assert [form for form, choice in user.page.form.buttons.items() if choice.isEnabled()] == ["values"]
    assert "only in Excel for Windows" in user.reads()
    user.finish()
    assert pd.DataFrame(scores(book.path))["Customer ID"].tolist() == list(range(51, 61))


def test_an_action_list_by_expected_value(wizard, trained, campaign):
    user = at_outputs(wizard("score", trained))
    user.click(user.page.rows.buttons["list"])
    user.type(user.page.listed, "5")
    user.choose("Rank by the probability times", "Voice")
    user.finish()
    rows = written.table(written.values(trained)["Action List"], "Customer ID")
    listed = campaign.set_index("Customer ID").loc[[row["Customer ID"] for row in rows]]
    values = [row["Expected value"] for row in rows]
    assert len(rows) == 5 and set(listed["Response"]) == {"No"} and values == sorted(values, reverse=True)
    assert values == pytest.approx([row["P(Yes)"] * voice for row, voice in zip(rows, listed["Voice"], strict=True)])
