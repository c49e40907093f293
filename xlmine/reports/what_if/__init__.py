"""What-if's sheet."""
