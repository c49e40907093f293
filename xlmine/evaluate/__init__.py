"""Training, validation, comparison, search and the data check."""
