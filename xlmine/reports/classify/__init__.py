"""A classifier's sheets."""
