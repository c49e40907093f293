"""Data mining for Excel. The names here and in `xlmine.sklearn` are the whole public interface.

They load on first use, so that starting a command or a wizard stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xlmine.api import FittedModel, __version__, fit, from_json, load_model, read_table, run
    from xlmine.errors import XlmineError

__all__ = ["FittedModel", "XlmineError", "__version__", "fit", "from_json", "load_model", "read_table", "run"]


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("xlmine.sklearn")
    if name not in __all__:
        raise AttributeError(f"module 'xlmine' has no attribute {name!r}")
    return getattr(import_module("xlmine.errors" if name == "XlmineError" else "xlmine.api"), name)


def __dir__() -> list[str]:
    return __all__
