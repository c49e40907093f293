"""One small workbook interface, its file and live forms, and the model store."""
