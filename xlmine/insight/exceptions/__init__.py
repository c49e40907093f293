"""Cells that do not fit the rest of their row."""
