"""Frozen values that the jobs build and the views read."""
