"""On noise, no chain of xlmine's own steps reports better than chance."""

import numpy as np
import openpyxl
import pytest
from pytest import approx

import xlmine
from tests.job.tables import noise
from tests.tasks.scoring import scores_in, workbook

CHANCE = 0.6
"""Of AUC. Averaged over two tables of 600 rows, chance gives 0.5 with a standard error of 0.035 or less."""


def on(path, task, **options):
    return xlmine.run(task, path, in_place=True, **options)


def classify(path, sheet, algorithm="forest", **options):
    options = {"target": "Bought", "set": {"trees": 20} if algorithm == "forest" else {}} | options
    return on(path, "classify", sheet=sheet, algorithm=algorithm, sheets="Summary", **options)


def oversampled(path):
    on(path, "prepare", target="Bought", balance="oversample")
    return classify(path, "Prepared Data")


def oversampled_and_split(path):
    on(path, "prepare", target="Bought", balance="oversample")
    on(path, "prepare", sheet="Prepared Data", target="Bought", holdout="30%")
    return classify(path, "Training Data 2", test_sheet="Test Data 2")


def oversampled_and_binned(path):
    on(path, "prepare", target="Bought", balance="oversample")
    on(path, "explore", sheet="Prepared Data", write_binned=True, bins=20)
    return classify(path, "Binned Data")


def selected(path):
    on(path, "prepare", target="Bought", select=10)
    return classify(path, "Prepared Data", "naive-bayes")


def binned_by_the_answers(path):
    on(path, "explore", target="Bought", method="entropy", write_binned=True)
    return classify(path, "Binned Data", "naive-bayes")


def scored_and_rescaled(path):
    classify(path, "Data")
    on(path, "score", sheet="Data", beside=True, drift=False)
    on(path, "prepare", sheet="Data", normalise="z-score")
    return classify(path, "Prepared Data")


def scored_and_binned(path):
    classify(path, "Data")
    on(path, "score", sheet="Data", drift=False)
    on(path, "explore", sheet="Scores", write_binned=True)
    return classify(path, "Binned Data")


def filled(path):
    book = openpyxl.load_workbook(path)
    for row in range(60, 602):
        book["Data"].cell(row, 4).value = None if row % 3 else book["Data"].cell(row, 4).value
    book.save(path)
    on(path, "fill", target="Bought")
    return classify(path, "Filled")


@pytest.mark.parametrize(
    ("chain", "columns"),
    [
        (oversampled, 3),
        (oversampled_and_split, 3),
        (oversampled_and_binned, 3),
        (filled, 3),
        (selected, 60),
        (binned_by_the_answers, 20),
        (scored_and_rescaled, 3),
        (scored_and_binned, 3),
    ],
)
def test_a_chain_finds_nothing_in_noise(chain, columns, tmp_path):
    paths = [workbook(tmp_path / f"{seed}.xlsx", Data=noise(600, columns, seed)) for seed in range(2)]
    assert np.mean([chain(path)["auc"] for path in paths]) < CHANCE


def test_the_column_that_the_target_was_made_from_is_left_out(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Data=noise())
    on(path, "explore", column="N2", write_binned=True)
    facts = classify(path, "Binned Data", "cart", target="N2 (binned)")
    assert "the target was made from it" in facts["excluded"]["N2"] and facts["accuracy"] < 0.3
    facts = on(path, "estimate", sheet="Binned Data", target="N2", sheets="Summary")
    assert "made from the target" in facts["excluded"]["N2 (binned)"] and facts["r_squared"] < 0.05


@pytest.mark.parametrize(
    "options", [{"balance": "oversample"}, {"balance": "undersample"}, {"balance": "oversample", "sample": 500}]
)
def test_probabilities_are_for_the_real_mix_of_classes(options, tmp_path):
    frame = noise()
    path = workbook(tmp_path / "book.xlsx", Data=frame)
    on(path, "prepare", target="Bought", **options)
    facts = classify(path, "Prepared Data", "logistic")
    on(path, "score", sheet="Data", drift=False)
    share = (frame["Bought"] == "Yes").mean()
    assert scores_in(path)["P(Yes)"].mean() == approx(share, abs=0.02)
    assert facts["baseline"] == approx(1 - share, abs=0.03)


def test_a_real_effect_keeps_its_credit_after_selection(tmp_path):
    frame = noise(600, 30)
    frame["Bought"] = np.where(frame["N7"] + frame["N8"] / 2 > 900, "Yes", "No")
    on(path := workbook(tmp_path / "book.xlsx", Data=frame), "prepare", target="Bought", select=2)
    assert classify(path, "Prepared Data", "logistic")["auc"] > 0.95
