"""The tutorial's job on the command line: bin with Explore, train Naive Bayes on the bins, and score the prospects."""

import shutil

import pandas as pd
from pytest import approx

from tests.support import written
from tests.support.needs import ROOT

INPUTS = ["Gender", "Profession", "SMS (binned)", "Voice (binned)"]
SHEETS = {"Dependency Network", "Attribute Profiles", "Attribute Characteristics"}
BINS = {
    "SMS": ([45.4, 69.8, 94.2, 118.6], {"No": [10, 13, 6, 5, 2], "Yes": [0, 1, 2, 6, 5]}),
    "Voice": ([57.4, 84.8, 112.2, 139.6], {"No": [18, 9, 7, 2, 0], "Yes": [2, 4, 5, 0, 3]}),
}
"""The cuts of five equal-width bins, and each class's customers in them."""


def by_hand():
    """Each prospect's P(Yes), from counts with a Laplace correction of 1."""
    customers, prospects = pd.read_excel(
        ROOT / "workbooks" / "campaign.xlsx", ["Customers", "Prospects"], engine="openpyxl"
    ).values()
    chances = []
    for _, prospect in prospects.iterrows():
        joint = {}
        for answer, size in (("No", 36), ("Yes", 14)):
            joint[answer] = size / 50
            for name in ("Gender", "Profession"):
                alike = ((customers["Response"] == answer) & (customers[name] == prospect[name])).sum()
                joint[answer] *= (alike + 1) / (size + 2)
            for name, (cuts, counts) in BINS.items():
                joint[answer] *= (counts[answer][sum(prospect[name] >= cut for cut in cuts)] + 1) / (size + 5)
        chances.append(joint["Yes"] / (joint["Yes"] + joint["No"]))
    assert len(chances) == 10
    return chances


def test_the_prospects_scores_are_those_worked_by_hand(run, tmp_path):
    book = shutil.copy(ROOT / "workbooks" / "campaign.xlsx", tmp_path)
    explored = run("explore", book, "--sheet", "Customers", "--write-binned", "--in-place", "--json").json
    assert explored["sheets"] == ["Explore Overview", "Explore", "Binned Data"]
    flags = ["--sheet", "Binned Data", "--target", "Response", "--algorithm", "naive-bayes", "--in-place", "--json"]
    trained = run("classify", book, *flags).json
    assert list(trained["inputs"]) == INPUTS and set(trained["sheets"]) >= SHEETS
    assert list(trained["excluded"]) == ["Customer ID", "SMS", "Voice"]
    assert run("score", book, "--sheet", "Prospects", "--in-place", "--json").json["rows"] == 10

    sheets = written.values(book)
    assert [row["P(Yes)"] for row in written.table(sheets["Scores"], "Row")] == approx(by_hand())
    assert '"SMS (binned)" stands in for it' in written.text(sheets["Summary"])
    profiles = written.text(sheets["Attribute Profiles"])
    places = [profiles.index(label) for label in ("21 to 45", "46 to 69", "70 to 94", "95 to 118", "119 to 143")]
    assert places == sorted(places)
