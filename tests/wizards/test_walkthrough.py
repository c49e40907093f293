"""The tutorial's job through the wizards, on a closed file and on the emulated Excel."""

from contextlib import nullcontext

import pytest

from tests.job.test_walkthrough import INPUTS, SHEETS, by_hand
from tests.support import emulated
from tests.wizards.test_classify import pick
from xlmine.workbook.file.workbook import FileWorkbook


@pytest.mark.parametrize("live", [False, True], ids=["closed", "emulated"])
def test_the_prospects_scores_are_those_worked_by_hand(wizard, sample, live):
    path = sample("campaign")
    with emulated.excel(path) if live else nullcontext() as excel:

        def book():
            return excel.book if live else FileWorkbook(path, in_place=True)

        user = wizard("explore", book())
        user.next(2)
        user.click("Also add them to a copy of the data")
        assert "Binned Data" in user.finish().sheets

        user = wizard("classify", book())
        user.choose("Sheet", "Binned Data")
        user.next()
        user.choose("Target", "Response")
        notes = user.control("Inputs")
        assert any("stands in for it" in notes.item(row, 4).text() for row in range(notes.rowCount()))
        user.next()
        user.click(user.page.more)
        pick(user, "naive-bayes")
        trained = user.finish()
        assert list(trained.facts["inputs"]) == INPUTS and set(trained.sheets) >= SHEETS

        user = wizard("score", book())
        user.next()
        user.choose("Sheet", "Prospects")
        user.finish()
        rows = [list(row) for row in book().cells("Scores").rows]
        top = next(number for number, row in enumerate(rows) if "P(Yes)" in row)
        assert [row[rows[top].index("P(Yes)")] for row in rows[top + 1 :]] == pytest.approx(by_hand())
