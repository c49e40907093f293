"""Score: apply a stored model to a table."""
