"""Entropy, contingency tables, folds, metrics and significance tests."""
