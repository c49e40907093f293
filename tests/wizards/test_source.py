"""Choosing rows on the Source page."""

import openpyxl


def test_conditions_choose_the_rows_that_the_model_learns_from(wizard, sample, campaign):
    user = wizard("classify", sample("campaign"))
    user.click("Choose rows…")
    user.choose("Column 1", "Gender")
    assert "50 rows" in user.reads()
    user.choose("Value 1", "Male")
    assert f"{(campaign.Gender == 'Male').sum()} rows" in user.reads()

    user.click("Choose rows…")
    user.choose("Column 2", "SMS")
    user.choose("Comparison 2", "is at least")
    user.type(user.control("Value 2").lineEdit(), "9999")
    assert "SMS" in user.refused()
    user.type(user.control("Value 2").lineEdit(), "40")
    user.click("Remove 1")
    assert user.page.reading.where == ("SMS>=40",)
    user.next()
    user.choose("Target", "Response")
    assert user.finish().facts["rows"] == (campaign.SMS >= 40).sum()


def test_the_tick_for_the_rows_shown_appears_only_where_rows_are_hidden(wizard, sample):
    path = sample("campaign")
    assert not wizard("explore", path).page.visible.isVisible()
    book = openpyxl.load_workbook(path)
    for row in range(2, 12):
        book["Customers"].row_dimensions[row].hidden = True
    book.save(path)
    user = wizard("explore", path)
    assert '("Only the rows that are shown")' in user.reads()
    user.click("Only the rows that are shown")
    assert "40 rows and 6 columns" in user.reads()
