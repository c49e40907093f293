"""Guessing the blanks of one column from its filled rows."""
