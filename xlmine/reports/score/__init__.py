"""Score's sheets and columns."""
