"""Cancelling work that reports nothing."""

import threading
import time

import pytest

from xlmine import progress


def cancel(doing, done):
    raise progress.Cancelled


def test_a_library_call_gives_its_result_and_its_errors():
    assert progress.interruptible(int, "ff", base=16) == 255
    with pytest.raises(ValueError, match="invalid literal"):
        progress.interruptible(int, "ff")


def test_cancel_returns_while_compiled_code_is_still_busy():
    busy = threading.Lock()
    with busy, progress.watching(cancel), pytest.raises(progress.Cancelled):
        progress.interruptible(busy.acquire, timeout=60)


def test_a_cancelled_call_stops_using_the_processor():
    stopped = threading.Event()

    def iterate():
        try:
            while True:
                time.sleep(0.001)
        finally:
            stopped.set()

    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        progress.interruptible(iterate)
    assert stopped.wait(60)


def test_waiting_repeats_the_latest_report():
    heard, twice = [], threading.Event()

    def listen(*report):
        heard.append(report)
        if len(heard) == 3:
            twice.set()

    with progress.watching(listen), progress.stage("Fold 2", 1, 4):
        progress.report("Growing", 0.5)
        progress.interruptible(twice.wait, 60)
    assert heard[:3] == [("Fold 2", 0.25), ("Fold 2", 0.375), ("Fold 2", 0.375)]


def test_calls_side_by_side_give_their_results_in_order():
    second_done = threading.Event()
    calls = [lambda: second_done.wait(60) and "first", lambda: second_done.set() or "second", lambda: "third"]
    assert list(progress.in_turn(calls, threads=2)) == ["first", "second", "third"]
