"""Results to sheet descriptions, the theme, and the one renderer."""
