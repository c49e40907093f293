"""Cells to a typed table, and a typed table to the rows that models learn from."""
