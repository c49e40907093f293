"""Baskets, the sets of items that are frequent in them, and the rules that those sets give."""
