"""Sheets, and parts of sheets, that several tasks share."""
