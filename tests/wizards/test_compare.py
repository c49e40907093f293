from tests.support import written
from xlmine import catalog
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.store.models import Store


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
