"""Learners that add predictors for another: calendar parts, ids as levels, and pooled levels."""
