"""Bayesian networks: one network type, and three ways of choosing its links."""
