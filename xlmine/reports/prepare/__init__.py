"""The sheets that show what preparation did."""
