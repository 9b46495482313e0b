"""Parsing single values: numbers, dates and labels as people write them."""
