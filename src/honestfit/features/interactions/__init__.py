"""The terms of `y ~ .^k`: every product of up to k distinct predictors."""
