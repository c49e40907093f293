"""What is wrong with the set-up, and how to mend it."""

import locale
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import requires, version
from pathlib import Path

from xlmine.excel import install, places
from xlmine.excel.build import Settings, dll_names
from xlmine.excel.check import Check, fault, note, passed

_REINSTALL = "Install xlmine again in the same way as before, close Excel, and run: xlmine install"
_FILES_INSTEAD = "Ask your IT department for an exception. Until then, use xlmine wizard FILE on a closed workbook."
_OFFICE_KEYS = (r"Software\Policies\Microsoft\Office\16.0", r"Software\Microsoft\Office\16.0")
_TRUST_SETTINGS = {
    (r"Excel\Security", "DisableAllAddins"): "Excel is set to disable all add-ins.",
    (r"Excel\Security", "RequireAddinSig"): "Excel is set to load only signed add-ins, and xlmine's is not signed.",
    ("Common", "VBAOff"): "VBA is turned off in Office, and the add-in needs it.",
}
_DEFENDER_RULES = r"Software\Policies\Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
_NO_CHILD_PROCESSES = "d4f940ab-401b-4efc-aadc-ad5f3c50688a"


def examine() -> Iterator[Check]:
    """Every check, as it is made. The self-test runs only on a set-up that looks sound."""
    checks = []
    for check in _setup():
        checks.append(check)
        yield check
    if places.addin() is None:
        yield note("There is no Excel for this system. The commands and xlmine wizard FILE work on closed workbooks.")
    elif any(check.failed for check in checks):
        yield note("The self-test in Excel will run once the faults above are mended.")
    else:
        from xlmine.excel.selftest import self_test

        yield from self_test()
    if places.log().exists():
        yield note(f"Errors from the ribbon and from worksheet functions are logged in {places.log()}")


def _setup() -> Iterator[Check]:
    yield passed(f"xlmine {version('xlmine')} runs on Python {sys.version.split()[0]}, {sys.executable}")
    yield _starts("The wizards' windows (PySide6)", "import xlmine.excel.launch, PySide6.QtWidgets")
    pinned = next(each.split("==")[1] for each in requires("xlmine") or () if each.startswith("xlwings=="))
    if version("xlwings") != pinned:
        yield fault(f"xlwings is version {version('xlwings')}, but xlmine needs {pinned}.", _REINSTALL)
    if places.addin() is None:
        return
    link = "import xlmine.workbook.live.excel as live; live.excel_engine()"
    yield _starts("The link to Excel (xlwings)", link)
    for path, content in install.files().items():
        yield _installed(path, content)
    if places.system() == "win32":
        yield from _windows(Settings.current())


def _starts(what: str, code: str) -> Check:
    """Try it in a fresh interpreter, started as the add-in starts it."""
    command = [sys.executable, "-E", "-P", "-c", code]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode == 0:
        return passed(f"{what} can be loaded.")
    reason = "".join(result.stderr.strip().splitlines()[-1:]) or f"exit code {result.returncode}"
    missing_library = "cannot open shared object" in reason
    remedy = "Install the system package that has that library." if missing_library else _REINSTALL
    return fault(f"{what} cannot be loaded: {reason}", remedy)


def _installed(path: Path, content: bytes) -> Check:
    try:
        if path.read_bytes() == content:
            return passed(f"{path} is installed and up to date.")
        finding = f"{path} comes from another version of xlmine, or points to another Python."
    except OSError as problem:
        finding = f"{path} is not installed ({problem.strerror})."
    return fault(finding, "Close Excel, and run: xlmine install")


def _windows(settings: Settings) -> Iterator[Check]:
    missing = [name for name in dll_names() if not Path(settings.dll_folder, name).exists()]
    if missing:
        yield fault(f"Worksheet functions need {' and '.join(missing)} in {settings.dll_folder}.", _REINSTALL)
    if not _in_code_page(f"{settings.python}{settings.dll_folder}") or "$(" in str(settings.python):
        yield fault(
            f"Worksheet functions cannot start Python from {settings.python}, because of a character in that path.",
            r"Install xlmine in a folder with a plain name, such as C:\xlmine, and run: xlmine install",
        )
    for (key, name), finding in _TRUST_SETTINGS.items():
        policy, own = (_registry(rf"{office}\{key}", name) for office in _OFFICE_KEYS)
        if (policy or own) == "1":
            remedy = "In Excel, change it under File, Options, Trust Center, Trust Center Settings, Add-ins."
            yield fault(finding, _FILES_INSTEAD if policy or key == "Common" else remedy)
    if _registry(_DEFENDER_RULES, _NO_CHILD_PROCESSES) == "1":
        yield fault("A Microsoft Defender rule stops Excel from starting programs, Python too.", _FILES_INSTEAD)


def _in_code_page(text: str) -> bool:
    """xlwings' DLL takes its command in the system's code page, not in Unicode."""
    try:
        text.encode(locale.getencoding())
    except UnicodeError:
        return False
    return True


def _registry(key: str, name: str) -> str | None:
    """A setting of this user's or, failing that, of this computer's."""
    if sys.platform == "win32":
        import winreg

        for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            try:
                with winreg.OpenKey(hive, key) as opened:
                    return str(winreg.QueryValueEx(opened, name)[0])
            except OSError:
                continue
    return None
