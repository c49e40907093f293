"""Results as descriptions of sheets, in a folder for each task."""
