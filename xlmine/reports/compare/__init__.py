"""The sheets of Compare and of the search."""
