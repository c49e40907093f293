"""Data mining for Excel. The names here are the whole public interface; they load on first use."""

from importlib import import_module
from typing import Any

__all__ = ["XlmineError", "fit", "from_json", "read_table"]

_HOMES = {
    "XlmineError": "xlmine.errors",
    "fit": "xlmine.catalog",
    "from_json": "xlmine.catalog",
    "read_table": "xlmine.workbook.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xlmine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
