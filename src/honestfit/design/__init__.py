"""The frozen encoding of predictors, and the terms built from it."""
