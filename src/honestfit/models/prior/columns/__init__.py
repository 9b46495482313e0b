"""Its column form, for large tables."""
