"""A closed file: reading its formats, and grafting sheets into it."""
