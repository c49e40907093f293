"""LibreOffice as an independent reader: it recalculates workbooks and draws them.

`python -m tests.support.office BOOK.xlsx FOLDER [DPI]` writes a picture of each printed page.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import openpyxl

from tests.support.needs import missing

_ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
</oor:items>"""


@cache
def _profile():
    folder = tempfile.TemporaryDirectory(prefix="xlmine-office-")
    (Path(folder.name) / "user").mkdir()
    (Path(folder.name) / "user" / "registrymodifications.xcu").write_text(_ALWAYS_RECALCULATE)
    return folder


def convert(paths, extension, folder):
    """Open each file in LibreOffice, recalculate it and save it into `folder`. One start serves them all."""
    program = shutil.which("soffice")
    if not program:
        missing("LibreOffice (soffice) is not installed")
    profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
    command = [program, profile, "--headless", "--convert-to", extension, "--outdir", folder, *paths]
    subprocess.run([str(part) for part in command], check=True, capture_output=True, timeout=600)
    results = [Path(folder) / f"{Path(path).stem}.{extension}" for path in paths]
    assert all(result.exists() for result in results), "LibreOffice could not open a file"
    return results


def recalculated(path, edits=None, as_displayed=False):
    """The workbook's values after `edits`, {(sheet, "B2"): value}. Saving by openpyxl drops every stored value.

    `as_displayed` turns on Excel's "Set precision as displayed".
    """
    with tempfile.TemporaryDirectory() as folder:
        book = openpyxl.load_workbook(path)
        book.calculation.fullPrecision = not as_displayed
        for (sheet, cell), value in (edits or {}).items():
            book[sheet][cell] = value
            if isinstance(value, str):
                book[sheet][cell].data_type = "s"
        book.save(Path(folder) / "edited.xlsx")
        [result] = convert([Path(folder) / "edited.xlsx"], "xlsx", Path(folder) / "out")
        return openpyxl.load_workbook(result, data_only=True)


def pictures(path, folder, dpi=80):
    """A PNG for each of the first 40 printed pages."""
    [pdf] = convert([path], "pdf", folder)
    subprocess.run(["pdftoppm", "-png", "-r", str(dpi), "-l", "40", pdf, pdf.with_suffix("")], check=True)
    return sorted(Path(folder).glob(f"{pdf.stem}-*.png"))


if __name__ == "__main__":
    print(*pictures(*sys.argv[1:]), sep="\n")
