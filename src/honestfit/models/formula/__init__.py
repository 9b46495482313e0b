"""Regressions on the terms of a user's formula."""
