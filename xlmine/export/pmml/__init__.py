"""Models as PMML."""
