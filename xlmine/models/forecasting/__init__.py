"""Forecasting: a table to series with one value a period, and each series to its next values."""
