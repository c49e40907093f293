"""What a sheet is: its description, theme and layout, and the one renderer. Nothing here knows a model."""
