"""The prior and the blend, as scikit-learn estimators."""

import numpy as np

from honestfit.estimators.base import InteractionRegressor, named_metric
from honestfit.models.base import Learner, Tuning
from honestfit.models.blend.learner import Blend
from honestfit.models.prior.learner import Prior
from honestfit.models.targets.adapted import adapted
from honestfit.options.declaration import true_or_false


class InteractionPrior(InteractionRegressor):
    """Curves and interactions under a prior that shrinks them, fitted by marginal likelihood.

    Parameters
    ----------
    order : int
        The most predictors in one product.
    penalty : float, optional
        Fixes the ratio of noise variance to signal variance, instead of learning it.
    metric : {"r2", "rmse", "mae", "rmsle"}
        The loss to fit for.

    Attributes
    ----------
    order_variances_ : array of shape (orders,)
        The variance given to each order, as a share of the target's.
    noise_variance_ : float
    predictor_weights_, terms_ : dict
        The weight of each predictor on small tables, and the blocks chosen on large ones.
    """

    def __init__(
        self, order: int = Prior.order, penalty: float | None = None, metric: str = "r2"
    ) -> None:
        self.order, self.penalty, self.metric = order, penalty, metric

    def _learner(self) -> Learner:
        return adapted(Prior(self.order, self.penalty), named_metric(self.metric))

    def _describe(self, tuning: Tuning) -> None:
        super()._describe(tuning)
        self.order_variances_ = np.array(tuning.order_variances)
        self.noise_variance_ = tuning.noise_variance
        self.predictor_weights_, self.terms_ = tuning.predictor_weights, tuning.terms


class InteractionBlend(InteractionRegressor):
    """The prior, a network, trees and neighbours, weighed on held-out rows. It needs no tuning.

    It is tuned for new rows that are drawn like the training rows, and so makes use of any
    near-copies. To predict new subjects or sites instead, pass their `groups` to `fit`.

    Parameters
    ----------
    order : int
        The most predictors in one of the prior's products.
    with_rows : bool
        Whether to use neighbours, which keep the training rows inside the model.
    random_state : int
    metric : {"r2", "rmse", "mae", "rmsle"}
        The loss to fit for.

    Attributes
    ----------
    weights_ : dict
        Each member's share of a prediction.
    """

    penalty = None
    _looks_for_relatives = False

    def __init__(
        self,
        order: int = Prior.order,
        with_rows: bool = True,
        random_state: int = 0,
        metric: str = "r2",
    ) -> None:
        self.order, self.with_rows, self.random_state = order, with_rows, random_state
        self.metric = metric

    def _learner(self) -> Learner:
        blend = Blend(Prior(self.order))
        with_rows = true_or_false("with_rows", self.with_rows)
        return adapted(blend if with_rows else blend.without_rows(), named_metric(self.metric))

    def _describe(self, tuning: Tuning) -> None:
        self.weights_ = tuning.member_weights
