"""The health check of a stored model."""
