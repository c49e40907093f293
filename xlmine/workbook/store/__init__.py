"""What xlmine keeps in a workbook."""
