"""How long a wizard's window takes to appear, against an empty PySide6 window.

python -m tests.benchmarks.wizard_start [--runs 15]

Each run is a new process, timed from its launch until its window has been painted.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

from tests.support.needs import ROOT

# Stands in for the event loop, whose first act is to paint the window.
WATCH = """
import os, time
from PySide6.QtWidgets import QApplication

def painted():
    (window,) = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    window.grab()
    print(time.time(), time.process_time(), flush=True)
    os._exit(0)

QApplication.exec = staticmethod(painted)
"""

# PySide6 slows every import that follows its own, so each program keeps the order that it really has.
PROGRAMS = {
    "Empty window": f"""
from PySide6.QtWidgets import QWidget
{WATCH}
application = QApplication([])
window = QWidget()
window.show()
QApplication.exec()
""",
    "Classify, as the ribbon starts it": f"""
from xlmine.wizards.__main__ import main
{WATCH}
main(["classify", "--excel", "1-0041"])
""",
    "The start window of xlmine wizard": f"""
from xlmine.cli import main
import xlmine.wizards.app
{WATCH}
main(["wizard", "workbooks/churn.xlsx"])
""",
}


def measure(program, bytecode):
    """Seconds on the clock, and of processor time."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "PYTHONPYCACHEPREFIX": bytecode}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.time()
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=environment, text=True)
    shown, processor = map(float, printed.split())
    return shown - start, processor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package is compiled already; here a first round does that, and is not counted.
        rounds = [[measure(program, bytecode) for program in PROGRAMS.values()] for _ in range(runs + 1)][1:]
    medians = [[statistics.median(times) for times in zip(*each, strict=True)] for each in zip(*rounds, strict=True)]
    print(f"{'':36}{'Clock':>8}{'Ratio':>7}{'CPU':>9}{'Ratio':>7}")
    for name, (clock, processor) in zip(PROGRAMS, medians, strict=True):
        ratios = clock / medians[0][0], processor / medians[0][1]
        print(f"{name:36}{clock:7.3f}s{ratios[0]:7.2f}{processor:8.3f}s{ratios[1]:7.2f}")


if __name__ == "__main__":
    main()
