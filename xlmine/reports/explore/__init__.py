"""Explore's sheets."""
