"""Ridge and the lasso on products of predictors, as scikit-learn estimators."""

from typing import Any

import numpy as np

from honestfit.arrays import Floats
from honestfit.estimators.base import InteractionRegressor
from honestfit.models.base import Learner, Tuning
from honestfit.models.coefficients import coefficients
from honestfit.models.derived.model import DerivedModel
from honestfit.models.derived.pooling import WithPooling
from honestfit.models.lasso.learner import Lasso
from honestfit.models.linear.direct_ridge import DirectRidge
from honestfit.models.linear.ridge import Ridge
from honestfit.options.checks import whole_number
from honestfit.options.declaration import true_or_false


class _Linear(InteractionRegressor):
    def _holds_rows_out(self) -> bool:
        return self.penalty is None

    def _describe(self, tuning: Tuning) -> None:
        super()._describe(tuning)
        self.penalties_, self.errors_ = tuning.penalties, tuning.errors

    @property
    def named_coef_(self) -> dict[str, float]:
        """R's term names, with coefficients in the user's units. Computed on each use."""
        model = self.model_.model
        return coefficients(model.inner if isinstance(model, DerivedModel) else model)

    @property
    def intercept_(self) -> float:
        return next(iter(self.named_coef_.values()))

    @property
    def coef_(self) -> Floats:
        return np.array(list(self.named_coef_.values())[1:])


class InteractionRidge(_Linear):
    """Ridge on every product of up to `order` predictors, however many products that is.

    Parameters
    ----------
    order : int
    penalty : float, optional
        λ in RSS + λ‖β‖². By default it is tuned by exact leave-one-out.
    standardize : bool
        Whether numbers are standardised before they are multiplied.

    Attributes
    ----------
    penalty_ : float
    penalties_, errors_ : arrays of shape (grid,)
        The penalties tried, and their held-out mean squared errors.
    named_coef_, coef_, intercept_
        In the user's units.
    """

    def __init__(
        self, order: int = 2, penalty: float | None = None, standardize: bool = True
    ) -> None:
        self.order, self.penalty, self.standardize = order, penalty, standardize

    def _learner(self) -> Learner:
        ridge = Ridge(self.order, self.penalty, gaps=True)
        return WithPooling(DirectRidge(ridge) if self.penalty else ridge, only_indirect=True)


class InteractionLasso(_Linear):
    """The lasso on every product of up to `order` predictors, without building them all.

    Parameters
    ----------
    order : int
    penalty : float, optional
        λ in RSS/2n + λ‖β‖₁. By default it is cross-validated along a path.
    standardize : bool
        Whether numbers are standardised before they are multiplied.
    one_se : bool
        Take the largest penalty within one standard error of the best.
    folds, random_state : int
        Of the cross-validation.

    Attributes
    ----------
    penalty_, penalty_1se_ : float
    terms_ : dict
        The terms kept, largest first, with coefficients on the standardised scale.
    penalties_, errors_ : arrays of shape (grid,)
    path_ : dict of arrays of shape (grid,)
        The leading terms' coefficients along the path.
    named_coef_, coef_, intercept_
        In the user's units.
    """

    def __init__(
        self,
        order: int = 2,
        penalty: float | None = None,
        standardize: bool = True,
        one_se: bool = False,
        folds: int = 5,
        random_state: int = 0,
    ) -> None:
        self.order, self.penalty, self.standardize = order, penalty, standardize
        self.one_se, self.folds, self.random_state = one_se, folds, random_state

    def _learner(self) -> Learner:
        folds = whole_number("folds", self.folds, 2)
        lasso = Lasso(
            self.order, self.penalty, true_or_false("one_se", self.one_se), inner_folds=folds
        )
        return WithPooling(lasso, only_indirect=True)

    def _describe(self, tuning: Tuning) -> None:
        super()._describe(tuning)
        self.penalty_1se_, self.terms_, self.path_ = tuning.penalty_1se, tuning.terms, tuning.path

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = bool(self.penalty)
        return tags
