"""A reader who follows the Effects and Scorecard sheets by hand gets the model's own answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from xlmine import catalog
from xlmine.data.selection import select
from xlmine.reports.common.trained import Trained
from xlmine.reports.effects import effects, scorecard
from xlmine.reports.estimate.estimated import Estimated
from xlmine.sheets.layout import LEFT
from xlmine.training.trainer import Trainer
from xlmine.training.validation import Plan, validate


def loans():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Age": np.where(random.random(1500) < 0.1, np.nan, random.integers(18, 80, 1500)),
            "Home": random.choice(["Owner", "Renter", "Lodger"], 1500),
            "Online": random.integers(2, size=1500),
        }
    )
    risk = (45 - frame["Age"].fillna(20)) / 15 + (frame["Home"] != "Owner") + frame["Online"] - 2.5
    return frame, risk + random.logistic(size=1500)


def learned(algorithm, task="classify", **options):
    frame, risk = loans()
    frame["y"] = 100 * risk if task == "estimate" else np.where(risk > 0, "Bad", "Good")
    examples, learner = select(frame, "y", numeric_target=task == "estimate").examples, catalog.learner(algorithm, task)
    trainer = Trainer(learner, learner.options.of(options), positive=0)
    validation = validate(trainer, examples, Plan("holdout"))
    return (Estimated if task == "estimate" else Trained)(
        "M", trainer.fit(examples, True), trainer, examples, validation
    )


def table_under(sheet, first_header):
    top = next(row for (row, column), (value, _) in sheet.cells.items() if (column, value) == (LEFT, first_header))
    columns = sorted(column for row, column in sheet.cells if row == top)
    bottom = next(row for row in range(top, 10_000) if (row, LEFT + 1) not in sheet.cells)
    headers, *rows = [[sheet.cells[row, column][0] for column in columns] for row in range(top, bottom)]
    return pd.DataFrame(rows, columns=headers)


CASES = pd.DataFrame({"Age": [18, 33, 47, 95, None], "Home": ["Owner", "Renter", "Boat", "Lodger", None], "Online": 1})


@pytest.mark.parametrize("task", ["classify", "estimate"])
def test_an_additive_models_sheet_is_the_whole_model(task):
    trained = learned("additive", task)
    sheet = effects.build(trained)
    lines = table_under(sheet, "Input").set_index("Input")
    age, home, online = (lines.loc[name].set_index("Value")["Effect"] for name in CASES)
    curve = age.drop("(blank)")
    by_age = np.interp(CASES["Age"], curve.index.astype(float), curve)
    by_home = CASES["Home"].map(home).fillna(home.get("(new) or (blank)", 0))
    sums = lines.loc["Start", "Effect"] + np.where(CASES["Age"].isna(), age["(blank)"], by_age) + by_home + online[1.0]
    if task == "estimate":
        np.testing.assert_allclose(sums, trained.model.predict(CASES))
    else:
        np.testing.assert_allclose(1 / (1 + np.exp(-sums)), trained.model.predict_proba(CASES)["Bad"])
    assert [chart.title for _, _, chart in sheet.charts] == list(trained.drivers.shares)


def test_boostings_averages_are_those_with_the_input_set_to_each_value():
    trained, frame = learned("gradient-boosting", rounds=20), loans()[0]
    lines = table_under(effects.build(trained), "Input").query("Input == 'Home'")
    expected = [trained.model.predict_proba(frame.assign(Home=home))["Bad"].mean() for home in lines["Value"]]
    assert lines['Average chance of "Bad"'].tolist() == pytest.approx(expected, abs=0.03)
    assert lines["Rows"].tolist() == frame["Home"].value_counts()[lines["Value"]].tolist()


def fits(text, value):
    if pd.isna(value) or isinstance(value, str):
        return ("(blank)" if pd.isna(value) else value) in text.split("; ")
    match text.split():
        case ["under", top]:
            return value < float(top)
        case [bottom, "or", "more"]:
            return value >= float(bottom)
        case [bottom, "to", top]:
            return float(bottom) <= value <= float(top)
    return text == f"{value:g}"


def test_the_printed_card_gives_the_models_points_and_its_measures_are_the_tests():
    trained = learned("scorecard")
    sheet, card = scorecard.build(trained), trained.model.predictor
    start, *lines = table_under(sheet, "Input").itertuples()
    cases = pd.concat([CASES, loans()[0][:200]])
    by_hand = [
        start.Points + sum(line.Points for line in lines if fits(line.Value, case[line.Input]))
        for _, case in cases.iterrows()
    ]
    assert by_hand == card.points(trained.model.read(cases)).tolist()

    is_bad, chances = trained.validation.y == 0, trained.validation.probabilities[:, 0]
    false_rate, true_rate, _ = roc_curve(is_bad, chances)
    expected = [(true_rate - false_rate).max(), 2 * roc_auc_score(is_bad, chances) - 1]
    assert table_under(sheet, "Measure")["Value"].tolist() == pytest.approx(expected)
    cut_off = table_under(sheet, "Accept scores from").iloc[3]
    accepted = chances <= cut_off['Chance of "Bad" at that score'] + 1e-12
    assert cut_off["Rows accepted"] == accepted.sum()
    assert cut_off['Rate of "Bad" among them'] == pytest.approx(is_bad[accepted].mean())
