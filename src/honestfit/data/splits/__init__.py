"""Which rows train, which test, and which must be held out together."""
