"""The part of `audit` and `ladder` that fits and reports the user's own formulas."""
