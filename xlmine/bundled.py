"""The files that ship with xlmine: the add-in's sources, the sample workbooks and the manual."""

from pathlib import Path
from typing import Literal


def folder(name: Literal["addin", "workbooks", "docs"]) -> Path:
    """A wheel carries these inside the package; in a checkout they stand beside it."""
    package = Path(__file__).resolve().parent
    inside = package / "_bundled" / name
    return inside if inside.is_dir() else package.parent / name
