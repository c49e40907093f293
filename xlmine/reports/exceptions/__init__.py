"""The sheet of Exceptions."""
