"""The Models sheet."""
