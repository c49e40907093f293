"""The sheets of a decision tree."""
