"""A Gaussian process that predicts each row from its nearest neighbours (Vecchia, 1988)."""
