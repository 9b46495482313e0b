"""A small neural network on periodic embeddings of the predictors (Gorishniy et al., 2022)."""
