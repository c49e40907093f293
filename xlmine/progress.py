"""How long work tells whoever is watching what it is doing, and how it is cancelled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(BaseException):
    """Raised by a watcher to stop the work. Like KeyboardInterrupt, no `except Exception` swallows it."""


def report(doing: str, done: float | None = None) -> None:
    """Say what is under way and, if known, what share of it is done. Work may be cancelled at any such call."""
    if watcher := _watcher.get():
        watcher(doing, done)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send this thread's reports to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def stage(doing: str, index: int = 0, count: int = 1) -> Iterator[None]:
    """Show all the work inside as one labelled part, the `index`-th of `count` equal ones."""
    outer = _watcher.get()

    def relabel(_: str, done: float | None) -> None:
        if outer:
            outer(doing, (index + (done or 0.0)) / count)

    with watching(relabel):
        report(doing, 0.0)
        yield
