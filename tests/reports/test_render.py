import re
import subprocess
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from python_calamine import CalamineWorkbook

from tests.support import office
from tests.support.package import check_package
from tests.support.written import write_workbook
from tests.workbook.books import AWKWARD, report, rewrite
from xlmine.data.area import Area
from xlmine.errors import XlmineError
from xlmine.sheets import layout, render_cells, theme
from xlmine.sheets.render import Formulas, render
from xlmine.sheets.render_target import NewSheet
from xlmine.sheets.sheet import Block, Chart, Formula, FormulaColumn, Rich, Series, Sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def written(sheet, path, **options):
    write_workbook([sheet], path)
    check_package(path)
    return openpyxl.load_workbook(path, **options).active


def in_cells_and_a_block(values):
    """Column A holds the values as cells and then, below them, as a block."""
    sheet = Sheet("Values")
    for row, value in enumerate(values):
        sheet.put(row, 0, value)
    sheet.blocks.append(Block(len(values), 0, [values], [theme.PLAIN]))
    return sheet


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([1.5, np.nan, 1e-300, 0.1 + 0.2, 1e20]), [1.5, None, 1e-300, 0.1 + 0.2, 1e20]),
        (np.array([np.inf, -np.inf], dtype=np.float32), ["∞", "-∞"]),
        (np.array([7, 2**60]), [7, str(2**60)]),
        (np.array([True, False]), [True, False]),
        (np.array(["a", "007"]), ["a", "007"]),
        (pd.Categorical(["b", None, "a"]), ["b", None, "a"]),
        (pd.array([1, None, 2], dtype="Int64"), [1, None, 2]),
        (pd.Series(["x", None, "y"], index=[5, 3, 1]), ["x", None, "y"]),
        (np.array(["NaT", "2024-02-29T06:30"], "datetime64[s]"), [None, datetime(2024, 2, 29, 6, 30)]),
        ([1, True, 1.0, "1", "", np.int8(3)], [1, True, 1, "1", None, 3]),
        ([date(1900, 1, 5), date(1850, 1, 2)], [datetime(1900, 1, 5), "1850-01-02"]),
        ([time(6, 30), timedelta(hours=30)], [time(6, 30), timedelta(hours=30)]),
    ],
)
def test_values_arrive_as_themselves(path, values, expected):
    found = [cell.value for cell in written(in_cells_and_a_block(values), path)["A"]]
    assert [(value, isinstance(value, bool)) for value in found] == [(v, isinstance(v, bool)) for v in expected * 2]


@given(
    st.lists(
        st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", max_codepoint=0xFFFD), min_size=1), min_size=1
    )
)
def test_any_text_stays_the_same_text(path, texts):
    assert {cell.data_type for cell in written(in_cells_and_a_block(texts), path)["A"]} == {"s"}
    rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)
    )
    assert [value for [value] in rows] == texts * 2


def test_text_is_cut_to_what_a_cell_holds(path):
    cells = written(in_cells_and_a_block(["x" * 32_767, "x" * 40_000, "😀" * 20_000, "\ud800"]), path)["A"]
    assert [cell.value for cell in cells[:4]] == ["x" * 32_767, "x" * 32_766 + "…", "😀" * 16_383 + "…", "\ufffd"]


def test_formulas_carry_their_values_and_newer_functions_their_prefix(path):
    sheet = Sheet("Formulas")
    for column, value in enumerate([2.5, "a<b", True, "#N/A"]):
        sheet.put(0, column, Formula('=IFNA(NORM.S.DIST(1,TRUE),"IFNA(")', value))
    sheet.blocks.append(Block(1, 0, [FormulaColumn('=B\0&"<"', ["x", "y"]), [1]], [theme.PLAIN] * 2))
    formulas = [cell.value for cell in written(sheet, path)["A"]]
    assert formulas == ['=_xlfn.IFNA(_xlfn.NORM.S.DIST(1,TRUE),"IFNA(")', '=B2&"<"', '=B3&"<"']
    values = written(sheet, path, data_only=True)
    assert list(values.values) == [(2.5, "a<b", True, "#N/A"), ("x", 1, None, None), ("y", None, None, None)]
    assert values["D1"].data_type == "e"


def test_deferring_holds_back_names_and_external_formulas(path):
    sheet = Sheet("Scores", names={"Table": Area.parse("A1:B2")})
    sheet.put(0, 0, Formula("=Table", 1, external=True))
    sheet.put(0, 1, Formula("=1", 1))
    columns = [FormulaColumn("=Data!A\0", [1, 2], external=True), [Formula("=Spill", 1, external=True), None]]
    sheet.blocks.append(Block(1, 0, columns, [theme.PLAIN] * 2))
    deferred = render([NewSheet("Bob's", sheet)], path, defer=True)
    assert deferred.names == {"Table": "'Bob''s'!$A$1:$B$2"}
    assert deferred.formulas == [
        Formulas("Bob's", 0, 0, ["=Table"]),
        Formulas("Bob's", 1, 0, ["=Data!A2", "=Data!A3"]),
        Formulas("Bob's", 1, 1, ["=Spill"]),
    ]
    book = openpyxl.load_workbook(path)
    assert not book.defined_names
    assert [value for row in book.active.values for value in row if value] == ["=1"]


def test_a_long_block_is_whole_across_its_pieces(path, monkeypatch):
    monkeypatch.setattr("xlmine.sheets.render._CELLS_AT_ONCE", 14)
    sheet = Sheet("Long", blocks=[Block(0, 0, [np.arange(50), FormulaColumn("=A\0", range(50))], [theme.BODY] * 2)])
    assert list(written(sheet, path).values) == [(row, f"=A{row + 1}") for row in range(50)]


def test_blocks_may_share_rows(path):
    sheet = Sheet("Shared", blocks=[Block(0, 2, [[3, 6]], [theme.BODY]), Block(0, 0, [[1, 4]], [theme.BODY])])
    sheet.put(1, 1, 5)
    assert list(written(sheet, path).values) == [(1, None, 3), (4, 5, 6)]


def test_a_table_too_long_for_a_sheet_is_refused(path):
    with pytest.raises(XlmineError, match="1,048,577 rows"):
        write_workbook([Sheet("Scores", blocks=[Block(1, 0, [np.zeros(2**20)], [theme.BODY])])], path)


def test_a_sheet_is_set_up_for_reading_and_printing(path):
    sheet = report()
    sheet.merge(Area.parse("B7:D8"), Rich([("bold", theme.TITLE), (" plain", theme.PLAIN)]), theme.INPUT)
    sheet.outline = {20: (1, False), 21: (2, True)}
    sheet.hidden_columns.add(30)
    sheet.put(500, 30, "helper")
    found = written(sheet, path, rich_text=True)
    assert not found.sheet_view.showGridLines
    assert (found.freeze_panes, found.auto_filter.ref, found.print_title_rows) == ("A14", "B13:C16", "$13:$13")
    assert (found.page_setup.orientation, found.page_setup.fitToHeight) == ("landscape", 0)
    assert found.print_area == "'Summary'!$A$1:$O$18"
    assert found.row_dimensions[1].height == pytest.approx(layout.row_heights(sheet)[0], abs=1e-3)
    assert [(row.outlineLevel, row.hidden, row.collapsed) for row in map(found.row_dimensions.get, (21, 22))] == [
        *[(1, False, True), (2, True, False)]
    ]
    assert [(str(part), part.font.b) for part in found["B7"].value] == [("bold", True), (" plain", False)]
    rules = {
        str(rule.sqref): (rule.type, rule.formula1, rule.formula2) for rule in found.data_validations.dataValidation
    }
    assert rules == {"C10": ("list", "$B$14:$B$16", None), "C11": ("whole", "1", "5")}
    xml = check_package(path)["xl/worksheets/sheet1.xml"].decode()
    assert len(set(re.findall(r'<c r="[B-D][78]" s="(\d+)"', xml))) == 1 and '<c r="D8"' in xml


@pytest.mark.parametrize(
    "text", [text for text in AWKWARD if text not in ("a\x01b", "_x0041_")] + ["=Sheet1!$A$1", "nan"]
)
def test_text_in_charts_stays_text(path, text):
    sheet = Sheet("Chart")
    placed = layout.table(sheet, 0, [layout.Field("x", [text, "a\x01"]), layout.Field("y", [1, 2])])
    series = Series(text, placed.column(1), placed.column(0), {"data_labels": {"custom": [{"value": text}]}})
    sheet.charts.append((5, 0, Chart("column", [series], text, {"name": text}, {"name": text})))
    write_workbook([sheet], path)
    chart = etree.fromstring(check_package(path)["xl/charts/chart1.xml"])
    assert [each.text for each in chart.iter("{*}t")] == [text] * 4
    assert [each.text for each in chart.iter("{*}v")] == [text, text, "a ", "1", "2"]
    assert [each.text for each in chart.iter("{*}f")] == ["'Chart'!$B$2:$B$3", "'Chart'!$C$2:$C$3"]


def test_charts_show_hidden_cells_keep_their_size_and_print_whole(path):
    sheet = Sheet("Charts", hidden_columns={20})
    sheet.put(0, 20, Formula("=NA()", "#N/A"))
    sheet.put(1, 20, 4)
    tops = range(2, 100, 17)
    for top in tops:
        sheet.charts.append((top, 0, Chart("line", [Series("a", Area.parse("U1:U2"))], height=320)))
    breaks = [each.id for each in written(sheet, path).row_breaks.brk]
    assert breaks == list(tops[1:])
    parts = check_package(path)
    assert b'<c:plotVisOnly val="0"/>' in parts["xl/charts/chart1.xml"]
    assert re.findall(rb"<c:v>(.*?)<", parts["xl/charts/chart1.xml"]) == [b"a", b"4"]
    assert parts["xl/drawings/drawing1.xml"].count(b'editAs="oneCell"') == len(tops)


def test_a_chart_looks_the_same_whichever_program_saved_its_workbook(tmp_path):
    sheet = Sheet("Charts", hidden_columns={20, 21}, one_page=True)
    x, y = Area.parse("U1:U3"), Area.parse("V1:V3")
    sheet.blocks.append(Block(0, 20, [[1, 2, 3], [2, -1, 5]], [theme.PLAIN] * 2))
    labels = {"value": True, "custom": [{"value": "First"}, {"delete": True}]}
    options = {"data_labels": labels, "points": [{"fill": {"color": theme.ORANGE}}]}
    for index, kind in enumerate(["column", "bar", "line", "scatter straight"]):
        chart = Chart(kind, [Series("Name", y, x, options)], "Title", {"name": "x"}, legend=True)
        sheet.charts.append((index // 2 * 16, index % 2 * 9, chart))
    paths = [tmp_path / f"{name}.xlsx" for name in ("excel2007", "excel2016", "unknown")]
    for each in paths:
        write_workbook([sheet], each)
    rewrite(paths[1], {"docProps/app.xml": lambda xml: xml.replace(b">12.0000<", b">16.0300<")})
    rewrite(paths[2], {"docProps/app.xml": lambda _: None})
    pictures = [pdf_picture(pdf) for pdf in office.convert(paths, "pdf", tmp_path)]
    assert pictures[0] == pictures[1] == pictures[2]
    assert len(set(pictures[0])) > 50, "the page is blank"


def pdf_picture(pdf):
    return subprocess.run(["pdftoppm", "-r", "40", "-gray", pdf], check=True, capture_output=True).stdout


def test_serial_numbers_are_excels():
    days = [date(1900, 1, 1), date(1900, 3, 1), datetime(2008, 1, 1, 12)]
    assert [render_cells.serial(day) for day in days] == [1, 61, 39448.5]
    assert render_cells.serial(date(1904, 1, 2), date1904=True) == 1


@pytest.mark.parametrize(("columns", "pages"), [(10, 1), (80, 3)])
def test_a_table_too_wide_to_read_on_one_page_prints_on_several(path, columns, pages):
    sheet = layout.data_sheet("Wide", [layout.Field(f"C{index}", [1], width=12) for index in range(columns)])
    assert (written(sheet, path).page_setup.fitToWidth or 1) == pages


def test_hidden_rows_columns_and_sheets_stay_hidden(path):
    sheet = in_cells_and_a_block(["a", "b", "c"])
    sheet.hidden_rows, sheet.hidden_columns = {1, 4, 8}, {2}
    render([NewSheet("Old", Sheet("Old"), hidden=True), NewSheet("Values", sheet, ordinary=True)], path)
    check_package(path)
    book = openpyxl.load_workbook(path)
    assert [each.sheet_state for each in book] == ["hidden", "visible"]
    assert book.active.title == "Values"
    assert [row for row, size in book.active.row_dimensions.items() if size.hidden] == [2, 5, 9]
    assert book.active.column_dimensions["C"].hidden
    assert [cell.value for cell in book.active["A"]][:6] == ["a", "b", "c"] * 2


@given(st.lists(st.floats() | st.integers(-(10**18), 10**18) | st.sampled_from([None, "", 10.0, 1e-7]), min_size=1))
def test_a_column_of_numbers_is_spelled_as_its_cells_would_be(values):
    def read(xml):
        cells = etree.fromstring(f"<all>{xml}</all>").iter("c")
        return [(text := "".join(cell.itertext())) and (text if cell.get("t") else float(text)) for cell in cells]

    writer = render_cells.CellWriter({theme.PLAIN: 1})
    together = writer.rows(Block(0, 0, [values], [theme.PLAIN]), 0, len(values))
    assert read(together) == read("".join(writer.cell(row, 0, value, theme.PLAIN) for row, value in enumerate(values)))
