"""What the first worksheet function waits for, in processor seconds. Run it on Windows Python, or under Wine.

Each line is the least of three fresh interpreters.
"""

import subprocess
import sys

STARTS = {
    "bare Python": "pass",
    "numpy and pandas alone": "import pandas",
    "the function server": "import xlmine.excel.server, xlmine.excel.functions, win32com.server.util",
}


def seconds(code):
    command = [sys.executable, "-E", "-s", "-P", "-c", f"{code}\nimport time\nprint(time.process_time())"]
    return float(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)


if __name__ == "__main__":
    times = {name: min(seconds(code) for _ in range(3)) for name, code in STARTS.items()}
    for name, time in times.items():
        print(f"{name:24}{time:6.2f} s{time / times['bare Python']:6.1f} times")
