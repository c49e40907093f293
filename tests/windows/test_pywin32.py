"""What the emulator assumes of pywin32 and Windows, tried on the real ones."""

import sys
from types import SimpleNamespace

import pytest

from xlmine.errors import XlmineError
from xlmine.workbook.file.replacing import partial_file, replace_in_place
from xlmine.workbook.live import excel as live_excel
from xlmine.workbook.live.workbook import LiveWorkbook

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows: .ci/windows runs it")


def test_a_closed_window_is_explained():
    with pytest.raises(XlmineError, match="no longer open"):
        LiveWorkbook("book.xlsx", 0x7FFFFFF0).sheet_names()


def test_a_number_format_crosses_com_in_us_english():
    from win32com.client.dynamic import DumbDispatch
    from win32com.server import policy, util

    heard = []

    class Listening(policy.DesignatedWrapPolicy):
        def _invokeex_(self, member, locale, *rest):
            heard.append(locale)
            return super()._invokeex_(member, locale, *rest)

    class Range:
        _public_methods_, _public_attrs_, NumberFormat = (), ("NumberFormat",), "General"

    cells = SimpleNamespace(api=DumbDispatch(util.wrap(Range(), usePolicy=Listening)))
    live_excel.set_number_format(cells, "0.0%")
    assert (live_excel.number_format(cells), heard) == ("0.0%", [1033, 1033])


def test_a_file_is_replaced_in_place_unless_another_program_has_it_open(tmp_path):
    target = tmp_path / "Żółć 表.xlsx"
    target.write_bytes(b"old")
    with target.open("rb"), pytest.raises(OSError), partial_file(target) as partial:
        partial.write_bytes(b"new")
        replace_in_place(partial, target)
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], b"old")
    with partial_file(target) as partial:
        partial.write_bytes(b"new")
        replace_in_place(partial, target)
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], b"new")
