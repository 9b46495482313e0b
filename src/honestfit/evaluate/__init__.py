"""Scores, intervals and choices, from held-out predictions."""
