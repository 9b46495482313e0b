"""The reader for CSV, TSV and space-aligned text."""
