"""A fresh Windows user account, under Wine.

All that Wine 8 lacks is made up for here, in the account's own system folder, so the installed copy runs as it is.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from addin import make_setup

HERE = Path(__file__).resolve().parent
OVERRIDES = (
    # Microsoft's C runtime, because Wine's lacks functions that NumPy calls; and the stand-in in shims/.
    "ucrtbase,mscms=n,b;"
    # Python's `platform` would abort in Wine's WMI, and has a fallback.
    "wbemprox=;"
    # No installer for .NET or a browser, no entries in the Linux desktop's menu, and no crash dialog.
    "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
)


def compile_c(source, output, *flags):
    subprocess.run(["x86_64-w64-mingw32-gcc", "-s", *flags, "-o", output, source], check=True)


class Windows:
    def __init__(self, prefix, user):
        self.prefix, self.user = prefix, user
        self.home = prefix / "drive_c" / "users" / user
        # The locale gives code page 1252, and UTF-8 for the names of files on the Linux side.
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "HOME", "DISPLAY", "XAUTHORITY") if name in os.environ},
            **{"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": OVERRIDES},
            **{"USER": user, "LC_ALL": "C.UTF-8", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        }

    def path(self, path):
        """As Windows programs write it."""
        drive = self.prefix / "drive_c"
        spelt = f"C:/{path.relative_to(drive)}" if path.is_relative_to(drive) else f"Z:{path}"
        return spelt.replace("/", "\\")

    def start(self, *command, cwd=None, **streams):
        """Python does not start under Wine 8 when a standard stream is a file, so each is a pipe."""
        words = [self.path(word) if isinstance(word, Path) else word for word in command]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **streams}
        return subprocess.Popen(["wine", *words], cwd=cwd or self.home, env=self.env, **pipes)

    def run(self, *command, cwd=None, code=0):
        """The program's output. It must exit with `code`."""
        with self.start(*command, cwd=cwd) as process:
            output = process.communicate(timeout=1800)[0].decode(errors="replace")
        assert process.returncode == code, f"{command} exited with {process.returncode}:\n{output}"
        return output

    @contextmanager
    def window_open(self, kind):
        with self.start(self.prefix / "drive_c" / "stand_in.exe", kind) as process:
            assert process.stdout.readline().strip() == b"open"
            yield

    def apart(self, *command):
        """Wine's background processes keep open the output of whatever starts them, so these get none."""
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.run(command, env=self.env, **nowhere).returncode


@contextmanager
def windows(folder, user):
    """`folder` holds the account, and is emptied first."""
    shutil.rmtree(folder, ignore_errors=True)
    system = Windows(folder / "prefix", user)
    system.prefix.mkdir(parents=True)
    try:
        assert system.apart("wine", "winecfg", "-v", "win10") == 0
        system.apart("wineserver", "--wait")
        libraries = system.prefix / "drive_c" / "windows" / "system32"
        make_setup.fetch_python(folder / "conda")
        shutil.copyfile(folder / "conda" / "ucrtbase.dll", libraries / "ucrtbase.dll")
        shutil.rmtree(folder / "conda")
        for source in (HERE / "shims").glob("*.c"):
            compile_c(source, libraries / f"{source.stem}.dll", "-shared")
        compile_c(HERE / "stand_in.c", system.prefix / "drive_c" / "stand_in.exe")
        system.apart("wineserver", "--persistent")
        system.apart("wine", "wineboot")
        # Wine's desktop lives while some window does. Started by a test's program, it would keep its output open.
        with system.window_open("Desktop"):
            yield system
    finally:
        system.apart("wineserver", "--kill")
