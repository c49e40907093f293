"""A model's answers for a table: scores, reasons, notes and drift."""
