"""install, uninstall and doctor, in a home folder of their own."""

import sys
from pathlib import Path

import pytest
from pyopenvba import ExcelFile

from tests.support import emulated, emulated_addin, emulated_com, needs
from xlmine.excel import build, doctor, places
from xlmine.excel.check import passed

XLSTART = "Roaming/Microsoft/Excel/XLSTART/xlmine.xlam"
INSTALLED = {
    "win32": {XLSTART},
    "darwin": {
        "Library/Group Containers/UBF8T346G9.Office/User Content.localized/Startup.localized/Excel/xlmine.xlam",
        "Library/Application Scripts/com.microsoft.Excel/xlmine.applescript",
    },
}


@pytest.fixture
def on(monkeypatch, home):
    return lambda system: monkeypatch.setattr(places, "system", lambda: system)


@pytest.fixture
def windows(on, monkeypatch, tmp_path, run):
    """A sound installation. Returns the registry."""
    on("win32")
    for name in (*build.dll_names(), "Scripts/python.exe", "Scripts/pythonw.exe"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    registry = {}
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "Scripts" / "python.exe"))
    monkeypatch.setattr(doctor, "_starts", lambda what, code: passed(what))
    monkeypatch.setattr(doctor, "_registry", lambda key, name: registry.get(("Policies" in key, name)))
    assert run("install").code == 0
    return registry


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("system", INSTALLED)
def test_install_writes_only_its_files_and_uninstall_removes_them_all(on, home, run, system):
    on(system)
    for _ in range(2):
        assert "Restart Excel" in run("install").out
        assert files(home) == INSTALLED[system]
    places.addin().with_name("PERSONAL.XLSB").touch()
    places.cache().mkdir(parents=True)
    places.log().touch()
    assert run("uninstall").code == 0
    assert [Path(name).name for name in files(home)] == ["PERSONAL.XLSB"]
    assert "not installed" in run("uninstall").out


def test_to_only_builds(on, home, run, tmp_path):
    on("linux")
    assert run("install", "--to", tmp_path / "new folder").code == 0
    assert (files(tmp_path), files(home)) == ({"new folder/xlmine.xlam"}, set())


def test_without_excel_install_names_the_alternatives(on, run):
    on("linux")
    result = run("install")
    assert result.code == 2
    assert "xlmine wizard FILE" in result.err
    assert "--to DIR" in result.err


def test_an_add_in_that_excel_has_open_is_left_whole(windows, home, run, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    before = places.addin().read_bytes()
    monkeypatch.setattr(Path, "replace", locked)
    result = run("install")
    assert result.code == 2
    assert "close it" in result.err
    assert (files(home), places.addin().read_bytes()) == ({XLSTART}, before)


def test_on_windows_the_add_in_names_the_windowless_python_and_the_dlls_folder(windows, tmp_path):
    with ExcelFile(places.addin()) as addin:
        settings = addin.get_module("Settings")
    assert f'"{tmp_path / "Scripts" / "pythonw.exe"}"' in settings
    assert f'"{tmp_path}"' in settings


def test_doctor_without_excel_says_what_works(on, run):
    on("linux")
    needs.qt()
    result = run("doctor")
    assert result.code == 0
    assert "xlmine wizard FILE" in result.out


def test_doctor_reports_why_an_import_fails():
    check = doctor._starts("The thing", "import no_such_thing")
    assert check.failed
    assert "No module named 'no_such_thing'" in check.finding


@pytest.mark.parametrize(
    ("damage", "finding", "remedy"),
    [
        (lambda _: places.addin().unlink(), "is not installed", "run: xlmine install"),
        (lambda _: places.addin().write_bytes(b"old"), "another version", "run: xlmine install"),
        (lambda _: Path(sys.prefix, build.dll_names()[1]).unlink(), "need xlwings32-", "Install xlmine again"),
        (lambda registry: registry.update({(False, "RequireAddinSig"): "1"}), "only signed", "Trust Center"),
        (lambda registry: registry.update({(True, "DisableAllAddins"): "1"}), "disable all", "IT department"),
        (lambda registry: registry.update({(True, doctor._NO_CHILD_PROCESSES): "1"}), "Defender", "xlmine wizard"),
    ],
)
def test_doctor_says_how_to_mend_each_fault(windows, run, damage, finding, remedy):
    damage(windows)
    result = run("doctor")
    [(fault, mend)] = [each.splitlines()[:2] for each in result.out.split("FAULT")[1:]]
    assert result.code == 2
    assert finding in fault
    assert remedy in mend


def test_doctor_finds_a_path_that_the_dll_cannot_take(windows, run, monkeypatch, tmp_path):
    monkeypatch.setattr("locale.getencoding", lambda: "cp1252")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "王" / "python.exe"))
    assert "a folder with a plain name" in run("doctor").out


@pytest.fixture
def self_test(windows, monkeypatch):
    """The emulated Excel, with the add-in loaded. It copies no charts, so it is told that there are some."""
    with emulated.excel() as excel, emulated_addin.loaded(excel) as addin:
        excel.startup_path, addin.charts, addin.heard = str(places.addin().parent), [1], []
        excel.on_call = addin.heard.append
        monkeypatch.setattr("xlwings.Sheet.charts", addin.charts)
        yield addin


def test_the_self_test_classifies_copies_and_calls_a_function(self_test, run):
    result = run("doctor")
    assert result.code == 0, result.out
    assert "sheets were copied" in result.out
    assert "XLMINE_CONFIDENCE gives the same number" in result.out
    assert self_test.calls
    assert self_test.heard[-1] == "Application.Quit"


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        (lambda addin: setattr(addin, "blocked", True), "gave #NULL!"),
        (lambda addin: addin.charts.clear(), "lost the charts"),
        (lambda addin: setattr(addin.excel, "startup_path", "elsewhere"), 'xlmine install --to "elsewhere"'),
    ],
)
def test_the_self_test_notices_what_fails(self_test, run, damage, finding):
    damage(self_test)
    result = run("doctor")
    assert result.code == 2
    assert finding in result.out


def test_the_self_test_explains_an_excel_that_does_not_start(self_test, run):
    def refuse(_):
        raise emulated_com.com_error(-2147221005, "Invalid class string")

    self_test.excel.on_call = refuse
    assert "could not start Excel. Excel refused: Invalid class string" in run("doctor").out
