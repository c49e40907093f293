"""The old place of `profiles`, until its last user has moved."""

from xlmine.insight.profiles import profiles

__all__ = ["profiles"]
