"""What a test may need from outside the project."""

import os
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TEXTBOOK = ROOT / "tests" / "fixtures" / "textbook"
SHARED = ROOT.parent / "shared" / "data"


def missing(reason):
    """Skip for want of a system package, except in CI, which installs them all."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def qt():
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as problem:
        missing(f"Qt's system libraries are not installed: {problem}")


def public_file(name):
    """A publisher's file, such as "field/bank.csv". These are kept beside the project, not in it."""
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not in ../shared/data")
    return SHARED / name
