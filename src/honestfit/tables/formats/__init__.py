"""One reader for each kind of file or in-memory table."""
