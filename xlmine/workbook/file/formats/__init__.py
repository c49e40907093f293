"""The cells of a closed file: one module for each family of formats."""
