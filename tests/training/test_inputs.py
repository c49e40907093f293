"""Inputs that will still mean something next month: no identifiers, and dates as what comes round again."""

import sqlite3
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlmine
from xlmine.data.columns import EPOCH, Column
from xlmine.data.rows import Rows
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.evaluation import Evaluation
from xlmine.export.expressions.steps import prepared
from xlmine.prepare.derived_steps import DatePart
from xlmine.prepare.pipeline import Pipeline
from xlmine.training.inputs import choose
from xlmine.training.trainer import class_of_interest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SIZE = 600
RANDOM = np.random.default_rng(0)
WHO = RANDOM.integers(0, 120, SIZE)
BASE = pd.DataFrame({"Visits": RANDOM.integers(1, 9, SIZE), "Left": RANDOM.choice(["Yes", "No"], SIZE)})
LONG = RANDOM.choice(900_000_000, SIZE, replace=False) + 100_000_000
CARS = [f"Corolla 1.6 hatchback trim {number}" for number in RANDOM.zipf(1.3, SIZE) % 400]


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("account", LONG, "key"),
        ("x7", LONG, "key"),
        ("x7", LONG[WHO], "identifier"),
        ("Customer", [f"C{n:04}" for n in WHO], "identifier"),
        ("CustomerNo", WHO + 1, "identifier"),
        ("patient", WHO + 500, "identifier"),
        ("Kundennummer", WHO * 7, "identifier"),
        ("who", [f"M-{n:05}" for n in WHO], "identifier"),
        ("Contact", [f"p{n}@example.org" for n in WHO], "identifier"),
        ("Model", CARS, "free-text"),
        ("Postcode", [f"PC{n:03}" for n in WHO], None),
        ("Customer zip", WHO + 10_000, None),
        ("Product ID", [f"P{n:04}" for n in WHO], None),
        ("Customer", np.array(["New", "Returning"])[WHO % 2], None),
        ("Customer age", WHO, None),
        ("Week number", WHO % 52 + 1, None),
        ("Revenue", LONG, None),
        ("Account", RANDOM.lognormal(8, 1.5, SIZE).round(), None),
    ],
)
def test_identifiers_are_left_out_and_categories_and_amounts_are_not(name, values, code):
    chosen = choose(BASE.assign(**{name: values}), "Left")
    assert getattr(chosen.excluded.get(name), "code", None) == code
    assert (name in chosen.identifiers) == (code == "identifier")


def test_long_numbers_that_bear_on_the_target_are_an_amount():
    assert not choose(BASE.assign(x7=LONG, Left=np.where(LONG > 6e8, "Yes", "No")), "Left").excluded


def test_an_identifier_that_the_user_leaves_out_still_keeps_its_rows_together():
    assert list(choose(BASE.assign(Patient=WHO), "Left", ignore=["Patient"]).identifiers) == ["Patient"]


def bookings(start, size=1500, seed=0):
    """Cancelled when booked long ahead, at night, or for a Saturday."""
    random = np.random.default_rng(seed)
    booked = pd.Timestamp(start) + pd.to_timedelta(random.integers(0, 400 * 1440, size), "min")
    arrival = booked.normalize() + pd.to_timedelta(random.integers(1, 60, size), "D")
    cancelled = ((arrival - booked).days >= 45) | (booked.hour < 5) | (arrival.day_of_week == 5)
    return pd.DataFrame({"Booked": booked, "Arrival": arrival, "Cancelled": np.where(cancelled, "Yes", "No")})


@pytest.fixture(scope="module")
def model():
    return xlmine.fit(bookings("2023-01-01"), "Cancelled")


def test_dates_give_their_parts_and_gaps_which_hold_next_year(model):
    assert [column.name for column in model.inputs] == ["Booked", "Arrival"]
    assert [column.name for column in model.features] == [
        "Weekday of Booked", "Hour of Booked", "Month of Booked", "Weekday of Arrival", "Month of Arrival",
        "Days from Booked to Arrival",
    ]  # fmt: skip
    later = bookings("2025-03-01", seed=1)
    assert (xlmine.from_json(model.to_json()).predict(later) == later["Cancelled"]).mean() > 0.98


def test_sql_makes_the_same_parts(model):
    later = bookings("2025-03-01", 200, seed=1)
    later.loc[0, "Booked"], later.loc[1, "Arrival"] = pd.NaT, pd.NaT
    expected = model.predict_proba(later)["Yes"].tolist()
    with sqlite3.connect(":memory:") as database:
        later.to_sql("data", database)
        assert pd.read_sql(model.to_sql(), database)["P(Yes)"].tolist() == approx(expected)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("data", later)
        assert database.sql(model.to_sql("duckdb")).df()["P(Yes)"].tolist() == approx(expected)


def test_a_birth_date_stays_as_it_is_and_is_never_the_time_of_the_row():
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(RANDOM.integers(0, 22_000, SIZE), "D")
    for name in ("Date of birth", "d1"):
        chosen = choose(BASE.assign(**{name: born}), "Left")
        assert chosen.examples.rows.names == ["Visits", name] and not chosen.dates


def test_a_date_that_the_target_trends_with_stays():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), "D")
    frame = pd.DataFrame({"Day": days, "Sales": np.arange(300) + RANDOM.normal(0, 20, 300)})
    assert choose(frame, "Sales", numeric_target=True).examples.rows.names == ["Day", "Weekday of Day"]


@given(st.lists(st.datetimes(datetime(1900, 3, 1), datetime(9999, 1, 1)), min_size=1, max_size=20))
def test_date_parts_are_the_calendars_in_the_engine_and_in_exports(moments):
    moments = [moment.replace(microsecond=0) for moment in moments]
    serials = np.array([(moment - EPOCH) / timedelta(days=1) for moment in moments] + [np.nan])
    rows = Rows((Column("When", "date"),), (serials,), len(serials))
    for part, of in (("weekday", datetime.weekday), ("hour", lambda m: m.hour), ("month", lambda m: m.month - 1)):
        step, expected = DatePart(0, "Part", part), [*map(of, moments), -1]
        assert step.apply(rows).values[-1].tolist() == expected
        value = prepared(Pipeline.of(rows.columns, [step]), rows.columns, [ex.Read(0, rows.columns[0])])[-1]
        assert (Evaluation(rows)(value) - ex.FIRST_POSITION).tolist() == expected


def test_marks_for_an_unknown_answer_are_no_class():
    answers = ["Yes"] * 20 + ["No"] * 30 + ["?"] * 3 + ["n/a"] * 2 + ["NA"] * 4
    chosen = choose(pd.DataFrame({"x": np.arange(59) % 7, "Bought": answers}), "Bought")
    assert chosen.examples.classes == ("NA", "No", "Yes") and len(chosen.examples) == 54
    assert chosen.examples.classes[class_of_interest(chosen.examples)] == "Yes"
    assert [warning.code for warning in chosen.warnings] == ["doubtful-class", "unlabelled"]
    assert '"NA"' in chosen.warnings[0] and "5 rows" in chosen.warnings[1]


@pytest.mark.parametrize("answers", [["+", "-"], ["Yes", "-"]])
def test_a_dash_can_be_a_class(answers):
    assert len(choose(pd.DataFrame({"x": np.arange(20) % 7, "y": answers * 10}), "y").examples.classes) == 2


def test_answers_stay_with_their_rows_whatever_the_index():
    frame = pd.DataFrame({"x": ["a", "b"] * 10, "y": ["No", "Yes"] * 10}, index=range(19, -1, -1), dtype=object)
    examples = choose(frame, "y").examples
    assert examples.y.tolist() == examples.rows.values[0].tolist() == [0, 1] * 10


def test_later_dates_are_no_drift_for_a_model_of_their_parts_but_missing_dates_are(tmp_path):
    bookings("2023-01-01").to_csv(past := tmp_path / "past.csv", index=False)
    model = xlmine.run("classify", past, target="Cancelled", sheets="Summary")["output"]
    later = bookings("2025-01-01", seed=1)
    later.to_csv(new := tmp_path / "new.csv", index=False)
    assert xlmine.run("score", new, from_=model)["warnings"] == []
    assert xlmine.run("what-if", new, from_=model, change="Arrival=+1")["warnings"][0].startswith("A model shows")
    later.assign(Arrival=later["Arrival"].mask(later.index % 2 == 0)).to_csv(new, index=False)
    assert xlmine.run("evaluate", new, from_=model)["drifted"] == ["Arrival"]
