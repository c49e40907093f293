"""Training a model and testing it: validation, comparison and the search."""
