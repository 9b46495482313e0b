"""Rows as arrays, the target, and the folds that the rows are split into."""
