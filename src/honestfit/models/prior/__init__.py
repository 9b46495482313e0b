"""The prior that shrinks interactions towards zero."""
