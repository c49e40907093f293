import os
import signal
import subprocess
import sys
from datetime import datetime

import openpyxl
import pytest

from tests.support import office
from tests.support.needs import ROOT, public_file
from tests.support.package import check_package
from tests.workbook.books import edit, report, rewrite, rich_book
from xlmine import progress
from xlmine.errors import XlmineError
from xlmine.workbook.file.workbook import FileWorkbook
from xlmine.workbook.store.models import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits and permissions")


@pytest.fixture
def path(tmp_path):
    return rich_book(tmp_path / "book.xlsx")


def write(path, output=None, in_place=False):
    book = FileWorkbook(path, output, in_place)
    book.apply(Store(book).add([report()]))
    return book


@pytest.mark.parametrize("name", ["book.xlsx", "book.xlsm"])
def test_the_default_output_is_beside_the_input_which_does_not_change(tmp_path, name):
    path = rich_book(tmp_path / name)
    before = path.read_bytes()
    book = write(path)
    assert book.output == tmp_path / name.replace("book", "book-xlmine")
    assert book.written and book.sheet_names()[-1] == "Summary"
    assert path.read_bytes() == before


def test_an_earlier_default_output_is_kept_and_mentioned(path):
    first = write(path).output.read_bytes()
    book = write(path)
    book.apply(Store(book).add([report()]))
    assert path.with_name("book-xlmine-old1.xlsx").read_bytes() == first
    assert len(book.notes) == 1 and "book-xlmine-old1.xlsx" in book.notes[0]
    assert book.sheet_names()[-2:] == ["Summary", "Summary 2"]


@pytest.mark.parametrize(
    ("output", "in_place", "message"),
    [
        ("book.xlsx", False, "is the input"),
        ("out.xlsx", True, "not both"),
        ("out.csv", False, "must be an .xlsx"),
        ("out.xlsm", False, "must be an .xlsx"),
        ("missing/out.xlsx", False, "no folder"),
        (".", False, "is a folder"),
        ("x" * 300 + ".xlsx", False, "too long"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(path, output, in_place, message):
    with pytest.raises(XlmineError, match=message):
        FileWorkbook(path, path.parent / output, in_place)


@pytest.mark.parametrize("lock", ["~$book.xlsx", ".~lock.book.xlsx#"])
def test_a_file_that_is_open_elsewhere_is_refused(path, lock):
    path.with_name(lock).touch()
    with pytest.raises(XlmineError, match="is open in"):
        write(path, in_place=True)
    assert write(path).written


def test_a_file_that_the_system_will_not_replace(path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr("xlmine.workbook.file.replacing.replace_in_place", refuse)
    with pytest.raises(XlmineError, match="open in another program"):
        write(path, in_place=True)
    assert list(path.parent.iterdir()) == [path]


def test_a_read_only_file_is_refused(path):
    path.chmod(0o444)
    with pytest.raises(XlmineError, match="read-only"):
        write(path, in_place=True)


def test_a_protected_structure_is_not_changed_in_place(path):
    lock = b'<workbookProtection lockStructure="1"/><bookViews>'
    rewrite(path, {"xl/workbook.xml": lambda xml: xml.replace(b"<bookViews>", lock)})
    with pytest.raises(XlmineError, match="protected"):
        write(path, in_place=True)


def test_a_file_saved_meanwhile_is_not_overwritten(path):
    book = FileWorkbook(path, in_place=True)
    changes = Store(book).add([report()])
    edit(path, lambda theirs: theirs.create_sheet("Summary"))
    with pytest.raises(XlmineError, match="changed while"):
        book.apply(changes)


@posix_only
def test_in_place_keeps_permissions_and_links(path):
    path.chmod(0o640)
    link = path.with_name("link.xlsx")
    link.symlink_to(path)
    write(link, in_place=True)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert "Summary" in openpyxl.load_workbook(path).sheetnames


@pytest.mark.parametrize(
    "damage",
    [
        {"xl/styles.xml": lambda xml: xml[:200]},
        {"[Content_Types].xml": lambda _: None},
        {"xl/workbook.xml": lambda xml: xml.replace(b'sheetId="1"', b'sheetId="one"')},
    ],
)
def test_a_damaged_package_gets_a_message(path, damage):
    rewrite(path, damage)
    with pytest.raises(XlmineError, match=r"book\.xlsx"):
        write(path)
    assert list(path.parent.iterdir()) == [path]


def test_cancelling_leaves_no_trace(path):
    def cancel(doing, _):
        if doing.startswith("Writing"):
            raise progress.Cancelled

    before = path.read_bytes()
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        write(path, in_place=True)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def write_in_a_process(path, trouble):
    script = f"""
import os, resource, signal, sys
from tests.workbook.test_file import XlmineError, progress, write
def kill(doing, _):
    if doing.startswith("Writing"):
        os.kill(os.getpid(), signal.SIGKILL)
try:
    {trouble}
        write(sys.argv[1], in_place=True)
except XlmineError as error:
    print(error)
"""
    return subprocess.run([sys.executable, "-B", "-c", script, path], cwd=ROOT, capture_output=True, text=True)


@posix_only
def test_killing_the_process_leaves_the_original_whole(path):
    before = path.read_bytes()
    assert write_in_a_process(path, "with progress.watching(kill):").returncode == -signal.SIGKILL
    assert path.read_bytes() == before
    assert write(path, in_place=True).written


@posix_only
def test_running_out_of_space_leaves_the_original_whole(path):
    before = path.read_bytes()
    ran = write_in_a_process(path, "if not resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)):")
    assert "the disk is full" in ran.stdout and not ran.stderr
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_csv_becomes_a_workbook_that_opens_on_the_results(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Code,Price,Day,Note\n007,1.5,2024-02-29,=1+1\n010,2,2024-03-01,\n")
    with pytest.raises(XlmineError, match="cannot hold new sheets"):
        FileWorkbook(path, in_place=True)
    output = write(path).output
    check_package(output)
    book = openpyxl.load_workbook(output)
    assert (output.name, book.active.title) == ("table-xlmine.xlsx", "Summary")
    assert list(book.worksheets[0].values)[1:] == [
        ("007", 1.5, datetime(2024, 2, 29), "=1+1"),
        ("010", 2, datetime(2024, 3, 1), None),
    ]
    assert book.worksheets[0]["D2"].data_type == "s"


def test_an_xls_keeps_its_values_in_their_cells(tmp_path):
    book = write(public_file("field/titanic3.xls"), tmp_path / "out.xlsx")
    check_package(book.output)
    sheet = openpyxl.load_workbook(book.output).worksheets[0]
    assert (sheet["A1"].value, sheet["C2"].value, sheet["E2"].value) == ("pclass", "Allen, Miss. Elisabeth Walton", 29)
    assert "not its formulas" in book.notes[0]


@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_hidden_sheets_stay_hidden_in_a_copy(tmp_path, extension):
    source = openpyxl.Workbook()
    source.active.title = "Salaries"
    for sheet in (source.active, source.create_sheet("Data"), source.create_sheet("Lists")):
        sheet.append(["a", "b"])
        sheet.sheet_state = "visible" if sheet.title == "Data" else "hidden"
    source.active = 1
    source.save(tmp_path / "in.xlsx")
    [path] = office.convert([tmp_path / "in.xlsx"], extension, tmp_path)
    check_package(output := write(path, tmp_path / "out.xlsx").output)
    copy = openpyxl.load_workbook(output)
    assert [sheet.sheet_state for sheet in copy.worksheets[:3]] == ["hidden", "visible", "hidden"]
    assert [sheet for sheet in copy if sheet.sheet_view.tabSelected] == [copy.active] and copy.index(copy.active) > 2
