"""Expressions as worksheet formulas."""
