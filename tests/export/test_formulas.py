"""Score formulas, recalculated by LibreOffice after every stored value has been dropped."""

import re

import openpyxl
import pandas as pd
import pytest

from tests.export import cases
from tests.support import office
from tests.tasks.scoring import scores_in, stored_in
from xlmine.tasks.score.request import ScoreRequest
from xlmine.tasks.score.task import score
from xlmine.workbook.interface import Source


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """Each model's workbook as written, and as recalculated. Every other one is scored beside its data."""
    folder = tmp_path_factory.mktemp("formulas")
    written = {}
    for number, name in enumerate(cases.SINGLE):
        typed, _ = cases.cases(name)
        book = stored_in(folder / f"{number}.xlsx", cases.model(name), typed.assign(Id=range(len(typed))))
        score(book, ScoreRequest(source=Source("Data"), form="formulas", place=["sheet", "beside"][number % 2]))
        written[name] = book.output
        openpyxl.load_workbook(book.output).save(folder / f"bare {number}.xlsx")
    bare = [folder / f"bare {number}.xlsx" for number in range(len(written))]
    return {
        n: pair
        for n, *pair in zip(written, written.values(), office.convert(bare, "xlsx", folder / "out"), strict=True)
    }


@pytest.mark.parametrize("name", cases.SINGLE)
def test_formulas_agree_with_the_engine_and_with_their_stored_values(name, books):
    written, recalculated = map(scores_in, books[name])
    cases.assert_agrees(name, recalculated)
    ranking = ["Rank", "Decile"]
    pd.testing.assert_frame_equal(
        recalculated.drop(columns=ranking), written.drop(columns=ranking), check_dtype=False, rtol=1e-9, atol=1e-9
    )
    assert recalculated["Rank"].tolist() == written["Rank"].tolist()
    assert recalculated["Decile"].tolist() == written["Decile"].tolist()


@pytest.mark.parametrize("name", ["500 leaves", "kernel", "tan", "svm"])
def test_formulas_keep_to_excel_2016(name, books):
    allowed = (
        "CHAR COUNT COUNTIF EXACT EXP IF IFERROR INDEX INT ISLOGICAL ISNUMBER LN LOWER MAX MID MIN OR RANK "
        "ROW ROWS SUBSTITUTE SUMPRODUCT TRIM _xlfn.NUMBERVALUE _xlfn.UNICHAR"
    )
    sheets = openpyxl.load_workbook(books[name][0])
    formulas = [cell.value for sheet in sheets for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert max(map(len, formulas)) <= 8192
    assert {name for text in formulas for name in re.findall(r"([\w.]+)\(", text)} <= set(allowed.split())
    assert not any("Formula Tables" in text or "Models" in text for text in formulas)
