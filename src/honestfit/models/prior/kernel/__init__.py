"""Its kernel form, for small tables."""
