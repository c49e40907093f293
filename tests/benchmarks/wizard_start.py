"""How long a wizard's window takes to appear, against an empty PySide6 window.

python -m tests.benchmarks.wizard_start [--runs 15]

Each run is a new process, timed from its launch until its window has been painted.
"""

import argparse
import os
import statistics
import subprocess
import sys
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

PROGRAMS = {
    "Empty window": """
from PySide6.QtWidgets import QWidget
application = QApplication([])
window = QWidget()
window.show()
QApplication.exec()
""",
    "Classify, as the ribbon starts it": """
from xlmine.wizards.__main__ import main
main(["classify", "--excel", "1-0041"])
""",
    "xlmine wizard FILE": """
from xlmine.cli import main
main(["wizard", "workbooks/churn.xlsx"])
""",
}


def measure(program):
    """Seconds on the clock, and of processor time."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ}
    start = time.time()
    printed = subprocess.check_output([sys.executable, "-c", WATCH + program], cwd=ROOT, env=environment, text=True)
    shown, processor = map(float, printed.split())
    return shown - start, processor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    rounds = [[measure(program) for program in PROGRAMS.values()] for _ in range(parser.parse_args().runs + 1)][1:]
    medians = [[statistics.median(times) for times in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    print(f"{'':36}{'Clock':>8}{'Ratio':>7}{'CPU':>9}{'Ratio':>7}")
    for name, (clock, processor) in zip(PROGRAMS, medians, strict=True):
        ratios = clock / medians[0][0], processor / medians[0][1]
        print(f"{name:36}{clock:7.3f}s{ratios[0]:7.2f}{processor:8.3f}s{ratios[1]:7.2f}")


if __name__ == "__main__":
    main()
