"""The test suite on Windows Python: python -m tests.windows.suite FOLDER [PYTEST_ARGUMENTS]"""

import subprocess
import sys
from pathlib import Path

from addin import make_setup
from tests.windows.wine import windows

# Wine 8 aborts in CopyFile2, which some tests reach through shutil.copy2. Python has a fallback.
SHIM = "import _winapi\n\ndel _winapi.CopyFile2\n"


def main(folder, *arguments):
    folder = Path(folder).resolve()
    with windows(folder, "tester") as system:
        python = system.prefix / "drive_c" / "python"
        make_setup.fetch_python(folder / "conda")
        make_setup.lay_out_python(folder / "conda", python)
        make_setup.install_packages(python, "test")
        (python / make_setup.SITE / "sitecustomize.py").write_text(SHIM)
        command = (python / "python.exe", "-u", "-m", "pytest", "-p", "no:cacheprovider", *arguments)
        with system.start(*command, cwd=make_setup.PROJECT) as tests:
            subprocess.run(["cat"], stdin=tests.stdout)
        return tests.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
