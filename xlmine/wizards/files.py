"""Asking for a file with the system's own dialog."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

TABLES = "Workbooks and text files (*.xlsx *.xlsm *.xls *.xlsb *.ods *.csv *.tsv *.txt);;All files (*)"
MODELS = "Workbooks and exported models (*.xlsx *.xlsm *.json);;All files (*)"


def to_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", kinds)
    return Path(chosen) if chosen else None


def to_save(parent: QWidget, title: str, suggested: Path) -> Path | None:
    """The dialog itself asks before an existing file is chosen."""
    kinds = f"{suggested.suffix[1:].upper()} files (*{suggested.suffix})"
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)
    return Path(chosen) if chosen else None
