"""The sheets of a clustering."""
