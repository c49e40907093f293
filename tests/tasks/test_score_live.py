"""Scores that recalculate: ordinary formulas after edits and retraining, and worksheet functions."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlmine
from tests.support import office, written
from tests.support.emulated import excel
from tests.tasks.scoring import recalculated_in, stored_in, table_on
from xlmine.errors import XlmineError
from xlmine.reports.score import formula_scores
from xlmine.tasks.score.request import ScoreRequest
from xlmine.tasks.score.task import score
from xlmine.workbook.store.models import Store


@pytest.fixture
def book(tmp_path, credit):
    return stored_in(tmp_path / "credit.xlsx", xlmine.fit(credit, "Risk", "naive-bayes", laplace=0), credit)


def formulas_in(book, sheet, header):
    return table_on(openpyxl.load_workbook(book.output)[sheet], header)


def test_formulas_follow_the_source_and_outlive_the_model(book):
    score(book, ScoreRequest(form="formulas"))
    book.apply(Store(book).delete("Model"))
    income = written.locate(written.values(book.output)["Data"], "Income").offset(row=1).coordinate
    scores = table_on(office.recalculated(book.output, {("Data", income): None})["Scores"])
    assert scores["P(Good)"].tolist() == pytest.approx([0.6, 0.6923, 0, 0, 0], abs=5e-5)


def test_after_retraining_formulas_say_that_they_are_stale(book, credit):
    score(book, ScoreRequest(form="formulas"))
    book.apply(Store(book).save("Model", xlmine.fit(credit, "Risk", "naive-bayes", laplace=1), [], {}))
    score(book, ScoreRequest(form="formulas"))
    recalculated = office.recalculated(book.output)
    old = table_on(recalculated["Scores"])
    assert set(old[["Predicted Risk", "Confidence", "P(Good)", "Rank", "Decile"]].stack()) == {"Stale"}
    assert "has been retrained" in written.text(recalculated["Scores"])
    assert table_on(recalculated["Scores 2"])["P(Good)"][0] == pytest.approx(0.6614, abs=5e-5)
    assert not any("#" in written.text(recalculated[name]) for name in ("Scores", "Scores 2"))


def test_columns_that_stay_as_values_say_so(book, monkeypatch):
    monkeypatch.setattr(formula_scores, "MAX_RANKED", 4)
    outcome = score(book, ScoreRequest(form="formulas", extras=["reason"]))
    assert {"Rank (when scored)", "Reason (when scored)"} < set(formulas_in(book, "Scores", "Row"))
    assert any("will not follow changes" in warning for warning in outcome.warnings)


def test_a_model_without_formulas_is_refused_before_anything_is_written(tmp_path, campaign):
    book = stored_in(tmp_path / "knn.xlsx", xlmine.fit(campaign, "Response", "knn"), campaign)
    with pytest.raises(XlmineError, match="cannot be written as ordinary formulas"):
        score(book, ScoreRequest(form="formulas"))
    assert "Scores" not in book.sheet_names()


def test_one_function_call_per_row_where_excel_cannot_spill(book):
    name = Store(book).entry().defined_name
    score(book, ScoreRequest(form="functions", place="beside", extras=["reason"]))
    second = formulas_in(book, "Data", "Rank").iloc[1]
    assert second["Predicted Risk"] == f"=XLMINE_PREDICT({name},$B3:$D3,$B$1:$D$1)"
    assert second["P(Good)"] == f'=XLMINE_PROBABILITY({name},$B3:$D3,"Good",$B$1:$D$1)'
    assert second["Reason"].startswith("=XLMINE_REASON(") and second["Rank"].startswith("=RANK(")


def test_one_call_per_column_where_it_can_and_matched_headers_are_spelt_out(book):
    book.spills, name = True, Store(book).entry().defined_name
    score(book, ScoreRequest(form="functions", matching={"Income": None}, outputs=["confidence"]))
    # Excel cannot sort across a spill, so it stands on another sheet.
    spill = written.locate(openpyxl.load_workbook(book.output)["Formula Tables"], "Confidence").offset(row=1)
    assert spill.value == f"""=XLMINE_CONFIDENCE({name},'Data'!$B$2:$D$6,{{"Debt","","Married","Income"}})"""
    assert spill.offset(row=1).value is None
    assert formulas_in(book, "Scores", "Row")["Confidence"].str.contains("INDEX(xlmine_f1_spill1,", regex=False).all()


def test_functions_in_a_closed_file_are_marked_for_the_add_in_to_enter(book):
    score(book, ScoreRequest(form="functions"))
    assert "xlmine__unentered" in book.defined_names()


def test_the_scores_sheet_follows_inserted_and_deleted_rows(book):
    with excel(book.output) as emulated:
        live = emulated.book
        score(live, ScoreRequest(form="formulas"))

        def shown():
            rows = [list(row) for row in live.cells("Scores").rows]
            top = next(number for number, row in enumerate(rows) if "Row" in row)
            scores = pd.DataFrame(rows[top + 1 :], columns=rows[top], dtype=object).fillna("")
            return str(rows[:top]), scores[["Row", "Name", "P(Good)"]].to_numpy().tolist(), scores["Rank"].tolist()

        heading, before, _ = shown()
        assert "are live" in heading
        data = emulated.api.ActiveWorkbook.Worksheets("Data")
        data.Range("A3").EntireRow.Insert()
        heading, after, _ = shown()
        assert "have been inserted" in heading
        assert after == [[row + (row >= 3), *rest] for row, *rest in before]
        data.Range("A3").EntireRow.Delete()
        data.Range("A2").EntireRow.Delete()
        heading, after, ranks = shown()
        assert "are live" in heading and sorted(ranks[1:]) == [1, 2, 3, 4]
        assert after == [["Deleted", "", ""], *([row - 1, *rest] for row, *rest in before[1:])]


def test_truth_values_and_fractions_as_categories_in_a_german_spreadsheet(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Member": random.random(60) < 0.5, "Size": random.choice([1.5, 2.25, 3.0], 60)})
    frame["y"] = np.where(frame["Member"] ^ (frame["Size"] == 1.5) ^ (random.random(60) < 0.1), "a", "b")
    model = xlmine.fit(frame.astype({"Size": "category"}), "y", "naive-bayes")
    book = stored_in(tmp_path / "german.xlsx", model, frame)
    score(book, ScoreRequest(form="formulas"))
    probe = openpyxl.load_workbook(book.output)
    probe["Data"]["H1"] = '=1/2&""'
    probe.save(book.output)
    recalculated = recalculated_in("de-DE", book.output)
    assert recalculated["Data"]["H1"].value == "0,5"
    np.testing.assert_allclose(table_on(recalculated["Scores"])["P(a)"], model.predict_proba(frame)["a"])


def test_functions_are_refused_where_they_cannot_work(book):
    with pytest.raises(XlmineError, match="own rule"):
        score(book, ScoreRequest(form="functions", cutoff=0.2))
    book.has_functions = False
    with pytest.raises(XlmineError, match="only in Excel for Windows"):
        score(book, ScoreRequest(form="functions"))


def test_formulas_read_dressed_numbers_dates_and_codes_as_xlmine_does(tmp_path):
    random = np.random.default_rng(0)
    clean = pd.DataFrame(
        {
            "Paid": random.integers(-2000, 2000, 80) * 1.5,
            "Day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 80), "D"),
            "Size": pd.Categorical(random.choice(["2.5", "3", "big"], 80)),
        }
    )
    model = xlmine.fit(clean.assign(y=random.choice(["a", "b"], 80)), "y", "logistic")
    typed = clean.head(6).astype(object)
    clean = clean.head(6).assign(Paid=[1200, -12, 0.45, 1234.5, np.nan, 7], Size=["2.5", "3", "3", "big", None, "2.5"])
    typed["Paid"] = ["$1,200", "(12)", "45%", "1,234.50 €", "1,2,3", 7]
    typed["Size"] = ["2.50", 3, "3.0", "ＢＩＧ", "#N/A", 2.5]
    clean.loc[0:2, "Day"] = pd.to_datetime(["2024-03-25", "2024-04-03", "2024-05-06"])
    typed.loc[0:2, "Day"] = ["25/03/2024", "03/04/2024", "6 May 2024"]
    book = stored_in(tmp_path / "dressed.xlsx", model, typed)
    score(book, ScoreRequest(form="formulas"))
    scores = table_on(office.recalculated(book.output)["Scores"])
    np.testing.assert_allclose(scores["P(a)"], model.predict_proba(clean)["a"], rtol=0, atol=1e-9)
