"""Associate's sheets."""
