"""What the data and a model show: the data check, leaks and importance."""
