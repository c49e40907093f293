"""Putting new sheets into an .xlsx or .xlsm file while leaving the rest of it byte for byte as it was."""
