from tests.support import written
from xlmine import catalog
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.store.models import Store


def test_after_an_estimate_compare_keeps_its_choices_and_ranks_estimators(wizard, sample):
    path = sample("campaign")
    user = wizard("estimate", path)
    user.click("Choose rows…")
    user.choose("Column 1", "Gender")
    user.choose("Value 1", "Male")
    user.next()
    user.choose("Target", "SMS")
    user.click_row("Inputs", "Voice", tick=True)
    user.click("Finish")
    first = user.window.outcome.facts
    user.click("Compare algorithms…")
    assert user.control("Value 1").currentText() == "Male"
    user.next()
    if user.page.positive.isEnabled():
        user.choose("Class of interest", "None")
    user.next()
    user.page.list.tick_only(["linear", "cart"])
    facts = user.finish().facts
    assert (facts["metric"], facts["rows"], facts["inputs"]) == ("r-squared", first["rows"], first["inputs"])
    assert "Voice" in facts["excluded"]


def test_the_ticked_algorithms_are_ranked_by_the_chosen_measure(wizard, sample):
    path = sample("campaign")
    user = wizard("compare", path)
    user.next()
    user.choose("Target", "Response")
    user.next()
    user.page.list.tick_only([])
    assert user.refused() == "Tick at least one algorithm."
    labels = [catalog.learner(name).label for name in ("c45", "naive-bayes")]
    for label in labels:
        user.click_row("Algorithms", label, tick=True)
    user.choose("Rank them by", "Cost")
    assert "costs" in user.refused()
    user.type_cell(user.option("costs").table, 1, 0, "4")
    outcome = user.finish()

    leaderboard = written.text(written.values(path)[outcome.sheets[0]])
    assert all(label in leaderboard for label in [*labels, "Cost per row"])
    assert "CART" not in leaderboard
    assert Store(ClosedFile(path)).load("Response best").model.costs.tolist() == [[0, 1], [4, 0]]
