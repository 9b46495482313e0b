"""How columns become predictors, and the terms that are built from predictors."""
