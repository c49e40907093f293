from tests.support import written
from xlmine.workbook.file.workbook import FileWorkbook


def to(user, step):
    while user.page.step != step:
        user.next()


def ask_for(user, *steps):
    """Tick these steps on the opening page, and no suggestion."""
    user.next()
    for _, box in user.page.suggested:
        box.setChecked(False)
    for step in steps or user.page.others:
        user.click(user.page.others[step])
    return user


def test_it_opens_on_what_the_table_needs_and_finishes_from_there(wizard, tmp_path):
    path = tmp_path / "people.csv"
    ages = [20, 21, 22, 23, 24, 25, 26, 999, ""]
    towns = ["New York", "New York", "New-York", "Hull", "Hull", "?", "Hull", "Hull", "Hull"]
    path.write_text("Age,Town\n" + "".join(f"{age},{town}\n" for age, town in zip(ages, towns, strict=True)))
    user = wizard("prepare", book := FileWorkbook(path))
    user.next()
    assert 'Make "999" blank in "Age" (1 row)' in user.reads()
    assert 'spell "New-York" as "New York"' in user.reads()
    user.click("Finish")
    rows = list(written.values(book.output)["Prepared Data"].values)[1:]
    assert [age for age, _ in rows] == [*ages[:7], 23, 23]
    assert [town for _, town in rows[:6]] == ["New York"] * 3 + ["Hull", "Hull", None]


def test_every_page_reaches_the_sheets(wizard, sample):
    path = sample("campaign")
    user = ask_for(wizard("prepare", path))
    user.next()
    user.choose("Target", "Response")
    user.next()
    user.click_row("Columns", "Response")
    user.type_cell(user.page.values, 1, 2, "Buyer")
    user.next()
    user.click("Flag them")
    user.type("Outlier limit", "far")
    assert 'must be a number from 0.1 to 1,000, not "far"' in user.refused()
    user.type("Outlier limit", "")
    user.next()
    assert "None of the ticked columns has a blank" in user.reads()
    user.next()
    user.click("Min-max")
    user.click("Keep only the best")
    user.type("Columns to keep", "2")
    user.next()
    user.click("Set rows aside on a test sheet")
    user.click("Undersample")
    user.click("Keep a random sample of")
    user.type("Sample size", "150%")
    assert "a share, such as 20%" in user.refused()
    user.type("Sample size", "12")
    user.next()
    assert "The training data will have 12 rows" in user.reads()
    assert "Training Data" not in written.values(path).sheetnames
    outcome = user.finish()

    assert {"Preparation", "Training Data", "Test Data", "Feature Ranking"} <= set(outcome.sheets)
    header, *rows = written.values(path)["Training Data"].values
    assert sorted(row[header.index("Response")] for row in rows) == ["Buyer"] * 6 + ["No"] * 6
    assert all(0 <= row[header.index("SMS")] <= 1 for row in rows)
    assert len(header) == 4

    user.click("Classify…")
    user.next()
    user.click("Finish")
    facts = user.window.outcome.facts
    assert (facts["target"], facts["rows"], facts["validation"]) == ("Response", 12, "test")


def test_own_values_fill_blanks_and_a_label_can_be_blank(wizard, tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("Age,Town\n20,Leeds\n,York\n30,Leeds\n999,\n30,Hull\n")

    user = ask_for(wizard("prepare", book := FileWorkbook(path)), "Relabel", "Blanks")
    to(user, "Relabel")
    user.click_row("Columns", "Age")
    user.type_cell(user.page.values, 2, 2, "(blank)")
    to(user, "Blanks")
    user.click(user.page.method.buttons["median"])
    user.type_cell(user.page.own, 0, 2, "old")
    assert '"Age" holds numbers' in user.refused()
    user.type_cell(user.page.own, 0, 2, "0")
    user.finish()
    rows = list(written.values(book.output)["Prepared Data"].values)[1:]
    assert rows == [(20, "Leeds"), (0, "York"), (30, "Leeds"), (0, "Leeds"), (30, "Hull")]


def test_without_a_target_or_a_step_it_says_so_and_cancel_writes_nothing(wizard, sample):
    path = sample("campaign")
    before = path.read_bytes()
    user = wizard("prepare", path)
    user.next()
    assert "Nothing needs mending" in user.reads() and "Tick a step" in user.refused()
    user.click("Back")
    to(ask_for(user, "Rescale", "Rows"), "Rescale")
    assert not user.page.select.isEnabled()
    user.next()
    assert not user.page.balance.buttons["undersample"].isEnabled() and "This needs a target" in user.reads()
    user.next()
    assert "nothing to do" in user.refused() and "--" not in user.message
    user.click("Back")
    user.click("Keep a random sample of")
    user.next()
    assert "The prepared data will have 5 rows" in user.reads()
    user.click("Cancel")
    assert not user.window.isVisible() and path.read_bytes() == before


def test_steps_are_options_of_a_model(wizard, sample):
    path = sample("campaign")
    user = wizard("classify", path)
    user.next()
    user.choose("Target", "Response")
    user.next()
    user.click(user.page.more)
    user.type(user.option("pca"), "most")
    assert "principal components must be" in user.refused()
    user.type(user.option("pca"), "1")
    user.next(2)
    user.untick_sheets("Summary", "Principal Components")
    assert user.finish().sheets == ["Summary", "Principal Components"]
