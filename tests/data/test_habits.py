"""Each kind of untidiness that real files have, with the right reading of it."""

from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlmine
from tests.data.sheets import HEADER, column_of, people, save_csv, table_in, table_of
from tests.support import office
from xlmine.data.columns import Column
from xlmine.data.encoding import describe, encode, learn
from xlmine.data.table import Reading
from xlmine.errors import XlmineError
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.interface import Source
from xlmine.workbook.reading import read


def codes(warnings):
    return [warning.code for warning in warnings]


def scored(column, cells):
    return encode(pd.DataFrame({column.name: pd.Series(cells, dtype=object)}), [column]).rows.values[0].tolist()


def parts_file(tmp_path, **changes):
    lines = ["Part,Price,Returned", *(f"{changes.get(f'row{n}', 'Valve')},{n},No" for n in range(2, 62))]
    (tmp_path / "in.csv").write_text("\n".join(lines) + "\n")
    return tmp_path / "in.csv"


@pytest.mark.parametrize(
    "closing", [{"row22": 'Hose 12"'}, {"row50": 'Hose 12"'}, {"row50": '"Hose, long"'}, {"row50": '12" hose'}, {}]
)
def test_a_quote_that_swallows_rows_is_named(tmp_path, closing):
    with pytest.raises(XlmineError, match=r"Row 21 .* quotation mark"):
        table_in(parts_file(tmp_path, row21='"Heavy valve', **closing))


def test_a_quote_that_swallows_every_row_is_named(tmp_path):
    with pytest.raises(XlmineError, match=r"Row 2 .* quotation mark"):
        table_in(parts_file(tmp_path, row2='"Heavy valve', row61='Hose 12"'))


@pytest.mark.parametrize(
    "value", ['"Deluxe" valve', '"Hose 12" long"', '12" hose', '"Two\nlines"', '"1 Main St, Flat 2, Top\nLeeds"']
)
def test_quotes_that_leave_no_doubt_keep_every_row(tmp_path, value):
    assert table_in(parts_file(tmp_path, row12=value)).frame["Price"].tolist() == list(range(2, 62))


@pytest.mark.parametrize("size", [92, 366])
@pytest.mark.parametrize("day_first", [True, False])
def test_dates_that_excel_half_converted_are_put_back(day_first, size):
    days = np.random.default_rng(0).permutation([datetime(2024, 3, 1) + timedelta(n) for n in range(size)]).tolist()
    form = "%d/%m/%Y" if day_first else "%m/%d/%Y"
    cells = [datetime(day.year, day.day, day.month) if day.day <= 12 else day.strftime(form) for day in days]
    series, warnings = column_of(cells)
    assert (series.tolist(), codes(warnings)) == (days, ["swapped-dates"])


@pytest.mark.parametrize("size", [92, 366])
@pytest.mark.parametrize("is_text", [lambda day: day.day > 12, lambda day: day.month > 4, lambda day: day.day > 1])
def test_sound_dates_mixed_with_text_stay(is_text, size):
    days = [datetime(2024, 3, 1) + timedelta(n) for n in range(size)]
    series, warnings = column_of([f"{day:%d/%m/%Y}" if is_text(day) else day for day in days])
    assert (series.tolist(), warnings) == (days, [])


@pytest.mark.parametrize(
    "form", ["{} kg", "{}CC", "{} km/h", "{} m²", "{} m2", "{}°C", "{} sq ft", "{} лет", "${}k", "{} k€", "{} €/kg"]
)
def test_numbers_that_share_a_unit_are_numbers(form):
    series, warnings = column_of([form.format(n / 2) for n in range(1, 30)])
    assert (series.tolist(), warnings) == ([n / 2 for n in range(1, 30)], [])


def test_a_unit_may_vary_in_case_and_number():
    assert column_of(["1 year", "2 Years", "1,200 years", 4, "n/a"])[0].tolist()[:4] == [1, 2, 1200, 4]


@pytest.mark.parametrize("forms", [("{} kg", "{} lb"), ("{}k", "{}"), ("{} mW", "{} MW")])
def test_mixed_units_are_never_one(forms):
    series, warnings = column_of([forms[n % 2].format(n) for n in range(1, 41)])
    assert (series.dtype, codes(warnings)) == ("category", ["mixed-units"])


def test_a_rare_other_unit_is_blank_and_named_in_training_and_scoring():
    series, [warning] = column_of([*(f"{n} kg" for n in range(1, 30)), "9 lb"])
    assert np.isnan(series.iloc[-1]) and 'B31 "9 lb"' in warning
    np.testing.assert_array_equal(scored(describe(series), ["5 KG", "5 lb", 7]), [5, np.nan, 7])
    assert np.isnan(scored(Column("Value", "numeric"), ["5k"])).all()


def test_mixed_currencies_are_named():
    assert codes(column_of(["$5", "€6", "$7"])[1]) == ["mixed-currencies"]
    assert column_of(["$5", "USD 6"])[1] == []


@pytest.mark.parametrize(
    "labels",
    [
        ["3G", "4G", "5G"],
        ["36 months", "60 months"],
        [f"{n}th" for n in range(4, 20)],
        ["2008-09", "2009-10", "2010-11"],
        ["1.1", "1.2", "1.9", "1.10", "1.11"],
        ["4000.1", "4000.10", "4000.75"],
        ["2.2", "2.20", "2.3"],
    ],
)
def test_labels_that_look_like_measures_stay_labels(labels):
    series, warnings = column_of(labels)
    assert (series.dtype, series.tolist(), warnings) == ("category", labels, [])


def test_padding_with_nuls_does_not_count():
    assert column_of(["Leeds\0\0", "Leeds"])[0].tolist() == ["Leeds", "Leeds"]


def test_a_target_keeps_its_labels():
    rows = [["Size", "Rating"], *([n, f"{n % 4 + 2} stars"] for n in range(20))]
    assert table_of(rows, "Rating").frame["Rating"][0] == "2 stars"


def test_dotted_codes_stay_apart_but_prices_do_not():
    series = column_of([1.1, "1.10", 1.2])[0]
    assert series.tolist() == ["1.1", "1.10", "1.2"] and scored(describe(series), ["1.10"]) == [series.cat.codes[1]]
    assert column_of(["2.5", "2.50"], kinds={"Value": "categorical"})[0].tolist() == ["2.5", "2.50"]
    for prices in (["3.10", "3.25", "4.00"], ["3.1", "3.10", "3.05"], ["2.5", "2.50", "3.99"]):
        assert column_of(prices)[0].tolist() == list(map(float, prices))


@pytest.mark.parametrize("form", ["%b-%y", "%B/%y", "%Y-%m", "%Y/%m", "%m/%Y", "%Y-%b", "%b %Y"])
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_months_are_dates(form, case):
    months = [datetime(2021 + n // 12, n % 12 + 1, 1) for n in range(24)]
    series, warnings = column_of([case(month.strftime(form)) for month in months])
    assert (series.tolist(), warnings) == (months, [])


@pytest.mark.parametrize("zone", ["GMT+7", "GMT-3", "GMT+5:30", "UTC+01:00", "+0200", "EST"])
def test_a_time_is_read_as_its_clock_showed_it(zone):
    assert column_of([f"2021/03/04 2:15:07 PM {zone}"])[0].tolist() == [datetime(2021, 3, 4, 14, 15, 7)]


@pytest.mark.parametrize("years", [range(2027, 2033), range(1925, 2006), range(1921, 1990), range(1980, 1995)])
def test_two_digit_years_get_the_century_that_keeps_them_together(years):
    series, warnings = column_of([f"15-Mar-{year % 100:02}" for year in years])
    assert series.dt.year.tolist() == list(years)
    assert codes(warnings) == ([] if years[0] == 1980 else ["century"])
    later = (date(years[-1] + 3, 3, 15) - date(1899, 12, 30)).days
    assert scored(describe(series), [f"15-Mar-{(years[-1] + 3) % 100:02}"]) == [later]


def test_an_open_end_counts_as_its_bound():
    series, [warning] = column_of([*range(6, 30), "100+", ">100", "<5", "90 or more"])
    assert series.tolist()[-4:] == [100, 100, 5, 90] and '"100+" in B26' in warning


@pytest.mark.parametrize("mark", ["x", "Email", 1, True])
def test_a_tick_box_is_ticked_or_not(mark):
    column, values = learn(column_of([mark, None, None, mark, None])[0])
    assert values.tolist() == [0, 1, 1, 0, 1] and len(column.levels) == 2
    assert scored(column, [None, " ", False, mark]) == [1, 1, 1, 0]


@pytest.mark.parametrize("algorithm", ["cart", "naive-bayes", "logistic"])
def test_a_model_learns_from_tick_boxes(algorithm):
    frame = pd.DataFrame({"Member": ["x", "x", None, None] * 25, "Email": ["Email", None] * 50, "Same": "a"})
    model = xlmine.fit(frame := frame.assign(y=["Yes", "No", "No", "No"] * 25), "y", algorithm)
    assert [column.name for column in model.inputs] == ["Member", "Email"]
    assert model.predict(frame).tolist() == list(frame["y"])


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (("01", "02"), [1, "2", "001", 3], [0, 1, 0, 2]),
        (("01", "1", "001"), [1, "01", "0001"], [1, 0, 3]),
        (("2.50", "3.10"), [2.5, "3.1"], [0, 1]),
        (("FALSE", "TRUE"), [1, "0", "Yes"], [1, 0, 1]),
        (("0", "1"), [True, "false"], [1, 0]),
        (("No", "Yes"), [True, 0], [1, 0]),
        (("F", "M"), [False, 0], [2, 2]),
        (("0", "1", "2"), [True], [3]),
    ],
)
def test_a_retyped_code_matches_the_one_code_that_it_can_mean(levels, cells, expected):
    assert scored(Column("Code", "categorical", levels), cells) == expected


def test_truth_values_feed_an_input_of_ones_and_zeros():
    assert scored(describe(pd.Series([0, 1], name="Member")), [True, "FALSE", 1]) == [1, 0, 1]
    assert np.isnan(scored(describe(pd.Series([0, 2], name="Visits")), [True])).all()


ANSWERS = [[30 + n, ["Weekly", "Never"][n % 2], ["Yes", "No"][n % 3 > 0]] for n in range(30)]
QUALTRICS = [
    ["Duration", "Q1", "Q2"],
    ["Duration", "How often?", "Would you recommend us?"],
    [f'{{"ImportId":"{name}"}}' for name in ("duration", "QID1", "QID2")],
    *ANSWERS,
]


@pytest.mark.parametrize("left", [0, 1])
@pytest.mark.parametrize(("wanted", "row"), [((), 0), (("Q2",), 0), (("Would you recommend us?",), 1)])
def test_a_qualtrics_export(tmp_path, left, wanted, row):
    table = table_in(save_csv(tmp_path / "in.csv", [line[left:] for line in QUALTRICS]), *wanted)
    assert list(table.frame) == QUALTRICS[row][left:]
    assert table.frame.to_numpy().tolist() == [line[left:] for line in ANSWERS]


@pytest.mark.parametrize("word", ["Response", None])
def test_a_surveymonkey_export(word):
    rows = [[n, ["Yes", "No"][n % 2], "App" if n % 3 else None, "Post" if n % 4 else None] for n in range(30)]
    table = table_of([["ID", "Happy?", "Which?", None], [None, word, "App", "Post"], *rows], "Happy?")
    assert (list(table.frame), len(table.frame)) == (["ID", "Happy?", "Which? - App", "Which? - Post"], 30)


def test_names_that_recur_as_values_are_doubted_but_real_headers_are_not():
    rows = [[["red", "blue"][n % 2], ["small", "large"][n % 3 > 0], ["round", "flat"][n % 5 > 1]] for n in range(40)]
    assert codes(table_of([["amber", "small", "round"], *rows]).warnings) == ["no-header"]
    assert table_of([["Colour", "Size", "Shape"], *rows]).warnings == []
    ticks = [[n + 1, "App" if n % 2 else None, "Post" if n % 3 else None] for n in range(40)]
    assert table_of([["Age", "App", "Post"], *ticks]).warnings == []
    assert table_of([["App", "Post"], *(row[1:] for row in ticks)]).warnings == []


def test_names_that_differ_in_a_symbol_do_not_feed_each_other():
    like = [Column("Age<30", "categorical", ("1", "2")), Column("net_pay", "categorical", ("1", "2"))]
    frame = table_of([["Age>30", "Net Pay"], [1, 1], [2, 2]], like=like).frame
    assert [dtype.kind for dtype in frame.dtypes] == ["i", "O"]


@pytest.fixture(scope="module")
def dressed_books(tmp_path_factory):
    """Merged regions, a hidden column, hidden rows and a number format, by extension."""
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Region", "Pay", "Age", "Note"], *([None, 1000.5 + n, 20 + n, None] for n in range(12))]:
        sheet.append(row)
    sheet["A2"], sheet["A8"], sheet["D2"], sheet["D9"] = "North", "South", "new", "old"
    sheet.merge_cells("A2:A7")
    sheet.merge_cells("A8:A13")
    sheet["B2"].number_format = "#,##0.00"
    sheet.column_dimensions["B"].hidden = True
    for number in (2, 3, 13):
        sheet.row_dimensions[number].hidden = True
    folder = tmp_path_factory.mktemp("dressed")
    book.save(path := folder / "in.xlsx")
    return lambda extension: path if extension == "xlsx" else office.convert([path], extension, folder)[0]


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_what_is_merged_or_hidden(dressed_books, extension):
    table = table_in(path := dressed_books(extension))
    assert table.frame["Region"].tolist() == ["North"] * 6 + ["South"] * 6 and table.frame["Note"].count() == 2
    assert table.merged_columns == {"Region"}
    assert (table.hidden_columns, table.hidden_rows) == ({"Pay"}, [0, 1, 11])
    assert table.formats == ({} if extension == "ods" else {"Pay": "#,##0.00"})
    [warning] = table.warnings
    assert "All 12 rows" in warning and "only 9" in warning and warning.remedies[0].field == "visible"
    shown = table_in(path, reading=Reading(visible=True))
    assert (shown.row_numbers.tolist(), shown.frame["Region"][0]) == (list(range(4, 13)), "North")


def test_merged_cells_in_a_range(dressed_books):
    assert table_in(dressed_books("xlsx"), range="A1:C5").frame["Region"].tolist() == ["North"] * 4


def test_names_can_be_refused_before_the_rows_are_read(tmp_path):
    path = save_csv(tmp_path / "in.csv", [[f"c{n}" for n in range(1000)], *[[1, 2]] * 2000])
    book = ClosedFile(path)

    def refuse(names):
        raise XlmineError(f"{len(names)} columns")

    with pytest.raises(XlmineError, match="1000 columns"):
        read(book, Source(), check_names=refuse)
    assert len(book.text.lengths) < 500


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        (["12.5", "3", "-0.25"], ""),
        (["3.10", "4.25"], "0.00"),
        (["$1,200.50", "-$3.00"], '"$"#,##0.00'),
        (["1.200,50 €", "3,00 €"], '#,##0.00" €"'),
        (["(1,200)", "300"], "#,##0;(#,##0)"),
        (["12%", "7%"], "0%"),
        (["442079460001", "442079460002"], "0"),
        (["31/03/2024", "01/04/2024"], "dd/mm/yyyy"),
        (["3/31/24 1:05 PM", "12/1/24 11:30 AM"], "m/d/yy h:mm AM/PM"),
        (["Jan-21", "May-21"], "mmm-yy"),
        (["2024-03-05T13:30:00", "2024-03-06T01:00:00"], 'yyyy-mm-dd"T"hh:mm:ss'),
        (["09:30", "17:00"], "[hh]:mm"),
    ],
)
def test_a_csv_column_is_converted_where_a_format_keeps_its_look(tmp_path, texts, code):
    table = table_in(save_csv(tmp_path / "in.csv", [["Side", "Value"], *(["a", text] for text in texts)]))
    assert list(table.cells["Value"]) == table.frame["Value"].tolist() and table.formats.get("Value", "") == code


@pytest.mark.parametrize(
    "texts",
    [
        ["4000.10", "4000.20"], ["4000.10", "4000.2"], ["15E6", "16E6"], ["+442079460001", "+442079460002"],
        ["1010-", "1020-"], ["$1.50", "€2.50"], ["12 kg", "13 kg", "14 kg"], ["2024-03-05 13:30+02:00"] * 2,
    ],
)  # fmt: skip
def test_a_csv_column_that_would_look_otherwise_stays_text(tmp_path, texts):
    table = table_in(save_csv(tmp_path / "in.csv", [["Side", "Value"], *(["a", text] for text in texts)]))
    assert list(table.cells["Value"]) == texts and not table.formats


def test_text_too_long_for_a_cell_is_named(tmp_path):
    [warning] = table_in(save_csv(tmp_path / "in.csv", [["n", "Note"], [1, "x" * 40_000], [2, "y"]])).warnings
    assert warning.code == "text-cut" and "B2" in warning


ROWS = people()


@pytest.mark.parametrize(
    ("where", "meets"),
    [
        (["city = KÖLN"], lambda row: row[1] == "Köln"),
        (["City=Köln|Paris, TX", "Age>=40"], lambda row: row[1] in ("Köln", "Paris, TX") and row[2] >= 40),
        (["City<>'Köln'"], lambda row: row[1] != "Köln"),
        (["Rate<50%", "Income>$20,000"], lambda row: row[4] < 0.5 and row[3] > 20_000),
        (["Joined≤2023-12-31"], lambda row: row[5].year == 2023),
        (["Member=yes", "Age!="], lambda row: row[6]),
    ],
)
def test_conditions_choose_rows(where, meets):
    table = table_of([HEADER, *ROWS], where=tuple(where))
    numbers = [number for number, row in enumerate(ROWS, 2) if meets(row)]
    assert table.row_numbers.tolist() == numbers and codes(table.warnings) == ["chosen-rows"]
    assert list(table.cells["Age"]) == table.frame["Age"].tolist() == [ROWS[number - 2][2] for number in numbers]


def test_a_condition_on_a_name_with_a_sign_and_on_a_whole_day():
    rows = [["Age<30", "At"], ["Yes", datetime(2024, 1, 1, 9)], ["No", datetime(2024, 1, 1, 9)], ["Yes", None]]
    assert table_of(rows, where=("Age<30=Yes", "At=2024-01-01")).row_numbers.tolist() == [2]
    assert table_of(rows, where=("At=",)).row_numbers.tolist() == [4]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("Age", "not a condition"),
        ("Agee>1", 'Did you mean "Age"'),
        ("Age>__import__('os')", "holds numbers"),
        ("Age>200", "No row has Age>200"),
        ("City=Koln", 'Did you mean "Köln"'),
        ("City>Köln", "no order"),
        ("Joined>01/02/2024", "ambiguous"),
    ],
)
def test_a_wrong_condition_is_named(condition, message):
    with pytest.raises(XlmineError, match=message):
        table_of([HEADER, *ROWS], where=(condition,))
