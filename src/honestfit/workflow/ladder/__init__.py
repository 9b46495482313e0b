"""The `ladder` job, which fits and scores the unshrunk regressions `y ~ .^k`."""
