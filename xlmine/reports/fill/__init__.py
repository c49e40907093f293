"""The sheet of Fill."""
