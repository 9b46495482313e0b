"""The `audit` job, which compares candidates on shared folds and returns one of them."""
