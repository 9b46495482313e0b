"""Deciding where a table lies in its file, and what each column holds."""
