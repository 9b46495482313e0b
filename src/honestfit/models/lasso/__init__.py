"""The lasso over all products."""
