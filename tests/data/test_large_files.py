"""A text file that is larger than a sheet, here a sheet made small."""

import numpy as np
import pandas as pd
import pytest

from tests.data.sheets import HEADER, changed, people, save_csv, table_in
from xlmine.data.columns import Column
from xlmine.data.table import Reading
from xlmine.errors import XlmineError
from xlmine.workbook.file import chunks
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.file.formats import text
from xlmine.workbook.interface import Source
from xlmine.workbook.reading import read

LIKE = [Column("Age", "numeric"), Column("Joined", "date"), Column("City", "categorical", ("Köln",))]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(chunks, "_CELLS_AT_ONCE", 800)
    monkeypatch.setattr(text, "_CELLS_AT_ONCE", 400)


@pytest.mark.parametrize("where", [(), ("Buys=Yes",)])
def test_the_parts_add_up_to_the_table(tmp_path, where):
    rows = changed(people(450), Joined=lambda day, n: f"{day.replace(day=20 if n < 50 else 1):%d/%m/%Y}")
    lines = [["Customers"], [], HEADER, *rows[:230], [], HEADER, *rows[230:], ["Total", None, 9, *[None] * 5]]
    path, reading = save_csv(tmp_path / "in.csv", lines), Reading(where=where)
    whole, source = table_in(path, like=LIKE, reading=reading), chunks.Chunks(path, reading)
    parts = list(source.tables(LIKE))
    assert source.names == HEADER and len(parts) > 3
    assert np.concatenate([part.row_numbers for part in parts]).tolist() == whole.row_numbers.tolist()
    for name in ("Age", "Joined", "City", "Customer"):
        assert pd.concat([part.frame[name] for part in parts]).tolist() == whole.frame[name].tolist()
    assert parts[0].cells["Joined"][0].startswith("20/")


def test_a_late_row_with_too_many_values_is_named(tmp_path):
    path = save_csv(tmp_path / "in.csv", [HEADER, *people(300), [*people(1)[0], "more"]])
    with pytest.raises(XlmineError, match=r"Row 302 .* 9 values"):
        list(chunks.Chunks(path, Reading()).tables(LIKE))


def test_a_sample_is_fair_and_said_and_only_given_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_ROWS", 10_000)
    monkeypatch.setattr(text, "SAMPLE_ROWS", 4_000)
    path = save_csv(
        tmp_path / "in.csv", [["n", "Half"], *([n, "early" if n < 10_000 else "late"] for n in range(20_000))]
    )
    table = read(ClosedFile(path), Source(), sample=True)
    assert 4_000 <= len(table.frame) <= 4_100 and table.frame["n"].is_monotonic_increasing
    assert (table.frame["Half"] == "late").mean() == pytest.approx(0.5, abs=0.03)
    assert table.warnings[0].code == "sampled-file" and "20,001 rows" in table.warnings[0]
    with pytest.raises(XlmineError, match="20,001 rows"):
        table_in(path)


def test_line_breaks_inside_quotes_are_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_ROWS", 100)
    assert len(table_in(save_csv(tmp_path / "in.csv", [["n", "Note"], *([n, "a\nb"] for n in range(99))])).frame) == 99
