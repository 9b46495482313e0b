"""Finding rows that are related, so that they can be held out together."""
