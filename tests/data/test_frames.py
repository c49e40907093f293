"""Any DataFrame reads as cells do, and scoring reads as training did."""

import re
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import xlmine
from tests.data.sheets import HEADER, changed, people, save_csv, table_in, table_of
from xlmine.data.columns import Column
from xlmine.data.encoding import encode
from xlmine.errors import XlmineError
from xlmine.excel.functions import answer

RAW = pd.DataFrame(people(), columns=HEADER)
MODEL = xlmine.fit(table_of([HEADER, *people()]).frame, "Buys", "logistic")
EXPECTED = MODEL.predict_proba(table_of([HEADER, *people()]).frame).to_numpy()
CONTINENTAL = changed(
    people(), Income=lambda v, _: f"{v:_.2f}".replace(".", ",").replace("_", "."), Joined=lambda v, _: f"{v:%d/%m/%Y}"
)

FRAMES = {
    "objects": RAW.astype(object),
    "text": RAW.astype(str),
    "nullable": RAW.convert_dtypes(),
    "categories": RAW.astype({"City": "category", "Member": "category"}),
    "zoned": RAW.assign(Joined=pd.to_datetime(RAW["Joined"]).dt.tz_localize("Asia/Tokyo")),
    "periods": RAW.assign(Joined=pd.to_datetime(RAW["Joined"]).dt.to_period("D")),
    "small": RAW.astype({"Age": np.uint8, "Rate": np.float32}),
    "decimals": RAW.assign(Income=[Decimal(str(value)) for value in RAW["Income"]]),
    "repeated index": RAW.set_axis([7] * 40),
    "two-level index": RAW.set_axis(pd.MultiIndex.from_product([range(20), ["a", "b"]])),
    "spaced names": RAW.rename(columns=lambda name: f" {name}\u00a0"),
}


@pytest.mark.parametrize("name", FRAMES)
def test_any_frame_trains_and_scores_as_the_sheet_does(name):
    frame = FRAMES[name]
    stored = xlmine.fit(frame, "Buys", "logistic").to_json()
    assert re.sub(r', ?"header": ?"[^"]*"', "", stored) == re.sub(r', ?"header": ?""', "", MODEL.to_json())
    scored = MODEL.predict_proba(frame)
    assert scored.index.equals(frame.index) and np.array_equal(scored, EXPECTED)


def test_names_need_not_be_text_or_distinct():
    frame = RAW.set_axis([0, 1, 2, 2, None, ("a", "b"), 6.0, 7], axis=1)
    model = xlmine.fit(frame, 7, "logistic", ignore=[0])
    assert {column.name for column in model.inputs} == {"1", "2", "2 2", "Column E", "('a', 'b')", "6"}
    assert np.array_equal(model.predict_proba(frame), EXPECTED)


def test_blanks_and_infinities():
    cells = [1, None, np.nan, pd.NA, pd.NaT, " ", "n/a", np.inf, "soon", True, [1], 10**400]
    read = encode(pd.DataFrame({"x": pd.Series(cells, dtype=object)}), [Column("x", "numeric")])
    assert read.rows.blank(0).tolist() == [False] + [True] * 11
    assert read.unseen[0].tolist() == [False] * 7 + [True] * 5


@pytest.mark.parametrize("values", [[True, False], [1, 2], [0.5, 1.5], ["1", "2"], ["a", "b"]])
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_predictions_are_typed_as_the_target_was(values, dtype):
    frame = pd.DataFrame({"x": ["p", "q"] * 6, "y": pd.Series(values * 6, dtype=dtype)})
    predicted = xlmine.from_json(xlmine.fit(frame, "y", "naive-bayes").to_json()).predict(frame).tolist()
    assert [(value, type(value)) for value in predicted] == [(value, type(value)) for value in values * 6]


def test_only_a_frame_will_do():
    with pytest.raises(XlmineError, match="DataFrame"):
        MODEL.predict(people())


@pytest.mark.parametrize("source", ["file", "frame"])
def test_one_ambiguous_row_is_read_as_training_read_its_column(tmp_path, source):
    frame = pd.DataFrame(CONTINENTAL, columns=HEADER)
    if source == "file":
        frame = xlmine.read_table(save_csv(tmp_path / "train.csv", [HEADER, *CONTINENTAL]))
    model = xlmine.from_json(xlmine.fit(frame, "Buys", "logistic").to_json())
    row = ["C1", "KÖLN ", 30, "1.234", 0.5, "01/02/2024", "true", None]
    meant = ["C1", "Köln", 30, 1234, 0.5, date(2024, 2, 1), True, None]
    [expected] = MODEL.predict_proba(pd.DataFrame([meant], columns=HEADER)).to_numpy().tolist()
    table = table_in(save_csv(tmp_path / "new.csv", [HEADER, row]), like=model.inputs)
    assert table.warnings == []
    assert model.predict_proba(table.frame).to_numpy().tolist() == [expected]
    assert model.predict_proba(pd.DataFrame([row], columns=HEADER)).to_numpy().tolist() == [expected]
    assert answer("probability", model, [HEADER, row])[1] == expected


def test_a_table_that_plainly_has_another_notation_is_read_in_it():
    columns = [Column("x", "numeric", notation=","), Column("day", "date", notation="dmy")]
    rows = encode(pd.DataFrame({"x": ["1.234", "2.5"], "day": ["01/02/1901", "01/13/1901"]}), columns).rows
    assert [values.tolist() for values in rows.values] == [[1.234, 2.5], [368, 379]]


def test_a_model_decides_the_kinds_of_the_table_it_scores():
    like = [Column("Code", "categorical", ("007", "12")), Column("Size", "numeric")]
    read = encode(table_of([["code", "Size"], [12, "007"], [8, "big"]], like=like).frame, like)
    assert (read.rows.values[0].tolist(), read.rows.values[1][0]) == ([1, like[0].new_code], 7)
    assert [unseen.tolist() for unseen in read.unseen] == [[False, True]] * 2
