from workbooks.table_tools import MISTAKES


def test_exceptions_finishes_from_its_first_page(wizard, sample):
    user = wizard("exceptions", sample("invoices"))
    user.click("Finish")
    facts = user.window.outcome.facts
    assert facts["cells"][0]["row"] - 2 in MISTAKES
    assert list(facts["excluded"]) == ["Invoice"]


def test_fill_suggests_the_column_with_blanks_and_uses_the_ticked_ones(wizard, sample):
    user = wizard("fill", sample("statement"))
    user.next()
    assert user.control("Column to fill").currentText() == "Category (240 blanks)"
    user.click_row("Columns that may help", "Date", tick=True)
    user.click_row("Columns that may help", "Amount", tick=True)
    assert user.finish().facts["inputs"] == ["Description"]
    assert "were right" in user.reads()
