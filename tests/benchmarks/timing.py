"""Timing a call within this process."""

import time
from typing import NamedTuple


class Seconds(NamedTuple):
    clock: float
    processor: float


def timed(work, repeats=1):
    """The least seconds of several runs, and the result."""
    clock, processor = [], []
    for _ in range(repeats):
        started, used = time.perf_counter(), time.process_time()
        result = work()
        clock.append(time.perf_counter() - started)
        processor.append(time.process_time() - used)
    return Seconds(min(clock), min(processor)), result
