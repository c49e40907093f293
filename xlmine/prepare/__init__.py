"""Binning, scaling, blanks, outliers, principal components and input ranking."""
