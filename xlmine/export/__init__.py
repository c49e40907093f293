"""Models as expressions, printed as Excel formulas or SQL, and as PMML."""
