"""The `score` job, which scores predictions that were made elsewhere."""
