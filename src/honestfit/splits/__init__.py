"""Which rows train, which test, and which must stay together."""
