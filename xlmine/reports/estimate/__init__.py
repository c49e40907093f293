"""The sheets of a model that estimates an amount."""
