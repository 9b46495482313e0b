"""Linear algebra on plain arrays that several models share."""
