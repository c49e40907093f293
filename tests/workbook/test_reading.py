"""Finding the table in a workbook."""

import re
import struct
import zipfile

import pandas as pd
import pytest
import xlsxwriter

import xlmine
from tests.data.sheets import HEADER, people, save_xlsx, table_in, table_of
from tests.support import emulated
from tests.workbook.books import rewrite
from xlmine import progress
from xlmine.data.area import Area
from xlmine.errors import XlmineError
from xlmine.workbook.file.closed import ClosedFile
from xlmine.workbook.file.formats import xlsx
from xlmine.workbook.interface import Source
from xlmine.workbook.reading import read

TABLE = [HEADER, *people()]
CLEAN = table_of(TABLE).frame
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def tables(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "tables.xlsx") as book:
        book.add_worksheet("Notes").write_column("A1", ["Read me", "Nothing here"])
        sheet = book.add_worksheet("Bob's data")
        for area, name, headers, data in (
            ("B2:C5", "Sales", ["Item", "Sold"], [["a", 1], ["b", 2]]),
            ("E2:F5", "Staff", ["Who", "Age"], [["x", 30], ["y", 40]]),
        ):
            columns = [{"header": headers[0]}, {"header": headers[1], "total_function": "count", "total_value": 2}]
            sheet.add_table(area, {"name": name, "columns": columns, "data": data, "total_row": True})
        book.define_name("Ages", "='Bob''s data'!$E$2:$F$4")
        book.define_name("Rate", "=0.5")
    return tmp_path / "tables.xlsx"


@pytest.mark.parametrize(
    "source",
    [
        {"table": "staff"},
        {"range": "ages"},
        {"range": "Staff"},
        {"range": "='Bob''s data'!$E$2:$F$4"},
        {"sheet": "bob's DATA", "range": "e1:f4"},
        {"sheet": "Bob's data"},
        {"range": "E2:F4"},
        {},
    ],
)
def test_every_way_to_name_a_table(tables, source):
    table = table_in(tables, "Age", **source)
    assert (table.address, table.frame.to_numpy().tolist()) == ("Bob's data!E2:F4", [["x", 30], ["y", 40]])


def test_read_table_takes_a_table_or_a_range(tables):
    assert xlmine.read_table(tables, table="Sales")["Sold"].tolist() == [1, 2]
    assert list(xlmine.read_table(tables, "Bob's data", range="E2:F4")) == ["Who", "Age"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"sheet": "Nots"}, 'Did you mean "Notes"'),
        ({"table": "Sale"}, 'Did you mean "Sales"'),
        ({"range": "Agez"}, 'not a range.*Did you mean "Ages"'),
        ({"range": "Rate"}, "refers to 0.5"),
        ({"range": "Nowhere!A1:B2"}, 'no sheet "Nowhere"'),
        ({"range": "Notes!K1:L9"}, "is empty"),
        ({"range": "'Bob''s data'!E2:F2"}, "no rows of data"),
        ({"table": "Sales", "range": "A1:B2"}, "not both"),
    ],
)
def test_a_wrong_source_is_named(tables, source, message):
    with pytest.raises(XlmineError, match=message):
        table_in(tables, **source)


def test_the_sheet_with_the_target_is_chosen(tmp_path):
    unlabelled = [HEADER, *(row[:-1] for row in people(60))]
    path = save_xlsx(tmp_path / "in.xlsx", Notes=[["Read me"]], Empty=[], New=unlabelled, Old=[[]] * 300 + TABLE)
    assert table_in(path, "buys").address == "Old!A301:H341"
    with pytest.raises(XlmineError, match=r'no column "Buy".*Did you mean "Buys"'):
        table_in(path, "Buy")
    with pytest.raises(XlmineError, match=r'"New" and "Old"') as refusal:
        table_in(path, "Age")
    assert [remedy.field for remedy in refusal.value.notice.remedies] == ["sheet"]
    with pytest.warns(UserWarning, match=r'taken from "New".*"Old"'):
        assert len(xlmine.read_table(path)) == 60


def test_results_are_never_taken_for_data(run, tmp_path):
    path = save_xlsx(tmp_path / "in.xlsx", TABLE)
    for command in (["classify", "--target", "Buys"], ["score"], ["explore", "--write-binned"], ["score"]):
        assert run(*command, path, "--in-place").code == 0
    assert table_in(path, "Buys").sheet == table_in(path).sheet == "Data"


def test_live_excel_reads_as_the_file_does(tmp_path):
    path = save_xlsx(tmp_path / "in.xlsx", Notes=[["Read me"]], Data=[["Title"], [], *TABLE, ["Total", None, 9]])
    with emulated.excel(path) as excel:
        live = read(excel.book, Source(), wanted=["Buys"])
    pd.testing.assert_frame_equal(live.frame, CLEAN)
    assert (live.address, live.warnings) == ("Data!A3:H43", table_in(path, "Buys").warnings)


@pytest.fixture
def small_lots(monkeypatch):
    monkeypatch.setattr(xlsx, "_LOT", 500)
    monkeypatch.setattr("xlmine.workbook.file.graft.package._PIECE", 300)


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: xml,
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb' r="\d+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"><", b">\n <").replace(b'"', b"'"),
    ],
)
def test_a_sheet_is_whole_across_its_lots_however_its_xml_is_spelled(tmp_path, small_lots, respell):
    path = save_xlsx(tmp_path / "in.xlsx", [HEADER, *people(200)])
    rewrite(path, {SHEET: respell})
    pd.testing.assert_frame_equal(table_in(path).frame, table_of([HEADER, *people(200)]).frame)


def test_a_long_read_shows_progress_stops_early_and_can_be_cancelled(tmp_path, small_lots):
    book, shares = ClosedFile(save_xlsx(tmp_path / "in.xlsx", [HEADER, *people(200)])), []

    def watch(_, done):
        shares.append(done)
        if done > 0.5:
            raise progress.Cancelled

    with progress.watching(watch):
        assert book.cells("Data", Area.parse("A1")).rows[0][0] == "Customer" and shares == [0]
        with pytest.raises(progress.Cancelled):
            book.cells("Data")
    assert len(shares) > 2 and len(book.cells("Data").rows) == 201


def save_xlsb(path, rows, corner=None):
    """The least that [MS-XLSB] allows: one sheet of text and numbers."""

    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(data)]) + data

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    bottom, right = corner or (len(rows) - 1, len(rows[0]) - 1)
    sheet = record(129) + record(148, struct.pack("<4I", 0, bottom, 0, right)) + record(145)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", number))
        for column, cell in enumerate(row):
            place = struct.pack("<II", column, 0)
            sheet += (
                record(6, place + text(cell)) if isinstance(cell, str) else record(5, place + struct.pack("<d", cell))
            )
    tab = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Data"))
    related = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", related.format(f"{kind}officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", record(131) + record(143) + tab + record(144) + record(157) + record(132))
        archive.writestr("xl/_rels/workbook.bin.rels", related.format(f"{kind}worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))
    return path


def test_a_binary_workbook(tmp_path):
    rows = [["Who", "Age"], ["x", 30], ["y", 40]]
    assert xlmine.read_table(save_xlsb(tmp_path / "in.xlsb", rows)).to_numpy().tolist() == rows[1:]
    with pytest.raises(XlmineError, match="as far as XFD1048576"):
        xlmine.read_table(save_xlsb(tmp_path / "far.xlsb", rows, (2**20 - 1, 2**14 - 1)))
