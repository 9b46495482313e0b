"""scikit-learn estimators, thin over the learners that `audit` uses."""

from honestfit.estimators.flexible import InteractionBlend, InteractionPrior
from honestfit.estimators.linear import InteractionLasso, InteractionRidge

__all__ = ["InteractionBlend", "InteractionLasso", "InteractionPrior", "InteractionRidge"]
