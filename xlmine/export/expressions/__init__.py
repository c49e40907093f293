"""A model's arithmetic, in one form for every printer."""
