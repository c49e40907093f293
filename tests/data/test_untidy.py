"""Tables that must give the same model as the clean one."""

import pandas as pd
import pytest

from tests.data.sheets import HEADER, changed, model_of, people, save_csv, save_xlsx, table_in, table_of
from tests.support import office

ROWS = people()
CLEAN = table_of([HEADER, *ROWS])
SUMS = [None, None, *(round(sum(row[column] for row in ROWS), 2) for column in (2, 3, 4)), None, None, None]

LAYOUTS = {
    "titles": [["Customers of 2024"], [], ["From the sales system."], HEADER, *ROWS],
    "settings above": [["Made by", "Ann"], ["Rows", 40], [], HEADER, *ROWS],
    "a small table above": [HEADER[1:7], ["All", 50, 9.5, 0.5, "2024", "Both"], [], HEADER, *ROWS],
    "offset": [[], [], *([None, None, *row] for row in [HEADER, *ROWS])],
    "codes above": [[f"V{n}" for n in range(8)], HEADER, *ROWS],
    "numbers above": [list(range(1, 9)), HEADER, *ROWS],
    "groups above": [["Who", None, None, "Money", None, "Club"], HEADER, *ROWS],
    "merged header": [["Customer", "About", None, None, None, None, None, "Buys"], [None, *HEADER[1:7]], *ROWS],
    "units below": [HEADER, [None, None, "years", "EUR", "-"], *ROWS],
    "ruled": [HEADER, ["-----"] * 8, *ROWS, ["====="]],
    "empty rows": [HEADER, [], *ROWS[:9], [], [" "], *ROWS[9:]],
    "double spaced": [HEADER, *(line for row in ROWS for line in (row, []))],
    "empty column": [[*row[:3], None, *row[3:]] for row in [HEADER, *ROWS]],
    "header again": [HEADER, *ROWS[:20], HEADER, *ROWS[20:]],
    "totals": [HEADER, *ROWS, ["Total", *SUMS[1:]]],
    "totals with dashes": [HEADER, *ROWS, ["Grand total", "-", *SUMS[2:5], "-", "-", "-"]],
    "totals in Finnish": [HEADER, *ROWS, ["Yhteensä", *SUMS[1:]]],
    "bare totals": [HEADER, *ROWS, [], SUMS],
    "statistics": [HEADER, *ROWS, [], [None, "Average", 44.5], [None, "Max", 79], ["Count", 40]],
    "subtotals": [HEADER, *ROWS[:20], [None, "Köln Total", 900, 1e6], *ROWS[20:]],
    "notes below": [HEADER, *ROWS, ["Source: the sales system"], [], ["Confidential"]],
    "notes beside": [HEADER, [*ROWS[0], "check"], [*ROWS[1], None, None, "Ask Ann"], *ROWS[2:]],
    "a table beside": [
        [*HEADER, None, "Code", "Means"], *([*row, None, n, "x"] for n, row in enumerate(ROWS[:4])), *ROWS[4:]
    ],
    "a table below": [HEADER, *ROWS, [], ["Targets"], ["Region", "Manager", "Goal", "Done"], *[["N", "Ann", 5, 3]] * 3],
}  # fmt: skip

SPELLINGS = {
    "numbers as text": {"Age": lambda v, n: [f"{v}", f" {v}.0", v][n % 3], "Income": lambda v, _: str(v)},
    "dollars": {"Income": lambda v, _: f"${v:,.2f}", "Rate": lambda v, _: f"{v:.0%}"},
    "euros": {"Income": lambda v, _: f"{v:_.2f}\u00a0€".replace(".", ",").replace("_", ".")},
    "spaces": {"Income": lambda v, _: f"{v:_.2f}".replace(".", ",").replace("_", "\u202f")},
    "francs": {"Income": lambda v, _: f"CHF {v:_.2f}".replace("_", "'")},
    "labels": {"Buys": lambda v, n: {3: v.upper(), 4: f" {v}\u00a0", 5: v.lower()}.get(n % 9, v)},
    "truth": {"Member": lambda v, n: [v, str(v), str(v).lower()][n % 3]},
    **{
        f"dates {form}": {"Joined": lambda v, _, form=form: v.strftime(form)}
        for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z")
    },
}


def assert_clean(table):
    pd.testing.assert_frame_equal(table.frame, CLEAN.frame)
    assert model_of(table) == model_of(CLEAN)


def test_the_clean_table_has_its_values_and_no_warnings():
    assert [dtype.kind for dtype in CLEAN.frame.dtypes] == list("OOiffMOO")
    assert CLEAN.frame["Income"].tolist() == [row[3] for row in ROWS]
    assert CLEAN.frame["Joined"].dt.date.tolist() == [row[5] for row in ROWS]
    assert (CLEAN.address, CLEAN.warnings) == ("Data!A1:H41", [])


@pytest.mark.parametrize("save", [save_xlsx, save_csv])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_what_surrounds_the_table_does_not_count(tmp_path, layout, save):
    width = max(map(len, LAYOUTS[layout]))
    path = save(tmp_path / "table", [[*row, *[None] * (width - len(row))] for row in LAYOUTS[layout]])
    assert_clean(table_in(path))
    assert_clean(table_in(path, "Buys"))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_does_not_count(spelling):
    table = table_of([HEADER, *changed(ROWS, **SPELLINGS[spelling])])
    assert_clean(table)
    assert not table.warnings or spelling in ("labels", "truth")


@pytest.mark.parametrize(
    ("separator", "encoding", "ending"),
    [
        (",", "utf-8-sig", "\r\n"), (";", "cp1252", "\r\n"), ("\t", "utf-16", "\r\n"), (",", "utf-16", "\n"),
        (",", "cp1252", "\r"), ("|", "utf-8", "\n"),
    ],
)  # fmt: skip
def test_text_files_of_every_kind(tmp_path, separator, encoding, ending):
    comma = dict.fromkeys(["Income", "Rate"], lambda v, _: str(v).replace(".", ",")) if separator in ";\t" else {}
    rows = [["Customers, by city; all"], HEADER, *changed(ROWS, **comma)]
    assert_clean(table_in(save_csv(tmp_path / "table.txt", rows, separator, encoding, ending)))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Нижний Новгород"]), ("cp932", ["東京都", "神奈川県その他"]),
        ("gbk", ["北京市", "广东省深圳"]), ("cp1250", ["Łódź", "Świętokrzyskie"]), ("cp1252", ["£ sterling", "Café"]),
    ],
)  # fmt: skip
def test_windows_code_pages(tmp_path, encoding, words):
    path = save_csv(tmp_path / "table.csv", [["City", "n"], *([words[n % 2], n] for n in range(12))], encoding=encoding)
    assert table_in(path).frame["City"].tolist() == words * 6


def test_an_accent_far_into_a_file(tmp_path):
    path = save_csv(tmp_path / "table.csv", [["City", "n"], *[["Paris" * 20, 1]] * 4000, ["Köln", 2]])
    assert table_in(path).frame["City"].iloc[-1] == "Köln"


def test_a_line_that_declares_the_separator(tmp_path):
    path = save_csv(tmp_path / "table.csv", [HEADER, *ROWS], ";")
    path.write_bytes(b"sep=;\r\n" + path.read_bytes())
    assert_clean(table := table_in(path))
    assert table.address == "Data!A1:H41"


@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_other_formats(tmp_path, extension):
    book = save_xlsx(tmp_path / "table.xlsx", Empty=[], Data=LAYOUTS["offset"])
    [path] = office.convert([book], extension, tmp_path)
    assert_clean(table := table_in(path))
    assert table.address == "Data!C3:J43"


def test_blanks_however_they_are_written():
    blanks = [" ", "#N/A", "?", "NA", "n/a", "-", "#DIV/0!", "\u00a0"]
    untidy = changed(
        ROWS, Age=lambda v, n: blanks[n] if n < 8 else v, City=lambda v, n: blanks[n] if n < 2 else v
    )  # fmt: skip
    clean = changed(ROWS, Age=lambda v, n: None if n < 8 else v, City=lambda v, n: None if n < 2 else v)
    table = table_of([HEADER, *untidy])
    pd.testing.assert_frame_equal(table.frame, table_of([HEADER, *clean]).frame)
    assert (table.frame["Age"].isna().sum(), table.frame["City"].isna().sum(), table.warnings) == (8, 2, [])


def test_what_is_merged_or_left_out_is_reported():
    [merged] = table_of([HEADER, *changed(ROWS, Buys=lambda v, n: v if n else v.upper())]).warnings
    assert f'"{ROWS[0][7].upper()}" as "{ROWS[0][7]}"' in merged
    for layout, place in {"totals": "row 42", "notes beside": "I2, K3", "a table below": "row 44"}.items():
        assert place in " ".join(table_of(LAYOUTS[layout]).warnings)


def test_rows_and_columns_keep_their_places():
    table = table_of([[None, "Title"], [], [None, "a", None, "b"], [None, 1, None, "x"], [], [None, 2, None, "x"]])
    assert (table.address, list(table.row_numbers), table.column_numbers) == ("Data!B3:D6", [4, 6], (1, 3))


@pytest.mark.parametrize(
    "last",
    [["C999"], ["C999", "Total", 30, 1.5, 0.5, ROWS[0][5], True, "No"], ["Max", "Köln", 30], [None, None, 30]],
)
def test_a_last_row_of_data_stays_however_odd(last):
    assert len(table_of([HEADER, *ROWS, last]).frame) == 41


def test_a_category_named_like_a_total_stays():
    rows = [["Rating", "Score"], *([rating, n] for n, rating in enumerate(["Poor", "Average", "Good", "Average"]))]
    assert len(table_of(rows).frame) == 4


def test_codes_above_the_header_of_a_table_of_words(weather):
    words = weather.astype(str)
    table = table_of([[f"Q{n}" for n in range(words.shape[1])], list(words), *words.to_numpy().tolist()])
    assert (list(table.frame), len(table.frame)) == (list(words), 14)
