"""Least squares and ridge regression, with exact leave-one-out errors."""
