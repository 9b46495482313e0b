"""Model files: writing them, reading them, and upgrading older formats."""
