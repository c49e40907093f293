"""The sheets of a forecast."""
