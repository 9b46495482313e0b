"""scikit-learn estimators, thin over the learners that `audit` uses."""

import os
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from honestfit.arrays import Floats
from honestfit.data.metric import METRICS, Metric
from honestfit.data.splits.folds import FOLDS
from honestfit.errors import InputError
from honestfit.features.prepare import Preparation
from honestfit.features.single_row import as_single_row
from honestfit.models.base import Learner, Tuning
from honestfit.models.blend.learner import Blend
from honestfit.models.coefficients import coefficients
from honestfit.models.derived.model import DerivedModel
from honestfit.models.derived.pooling import WithPooling
from honestfit.models.fitted import FittedModel
from honestfit.models.lasso.learner import Lasso
from honestfit.models.linear.direct_ridge import DirectRidge
from honestfit.models.linear.ridge import Ridge
from honestfit.models.prior.learner import Prior
from honestfit.models.targets.adapted import adapted
from honestfit.options.checks import not_negative, one_of, whole_number
from honestfit.options.declaration import true_or_false
from honestfit.options.models import HIGHEST_ORDER
from honestfit.tables.formats.frames import unmasked
from honestfit.workflow.fitting import fit_one


def _metric(name: str) -> Metric:
    return METRICS[one_of(*METRICS)("metric", name)]


class _InteractionRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    order: int
    penalty: float | None
    _looks_for_relatives = True

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _describe(self, tuning: Tuning) -> None:
        self.penalty_ = tuning.penalty

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit, tuning unless a penalty was given.

        Parameters
        ----------
        X : frame or array of shape (rows, columns)
            Text columns are categories, and gaps are allowed.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            Rows that are held out together while tuning.
        """
        whole_number("order", self.order, 1, HIGHEST_ORDER)
        not_negative("penalty", self.penalty)
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X, y = self._checked(X, reset=True), column_or_1d(unmasked(y), warn=True)
        if y.dtype.kind == "c" or (y.dtype.kind == "f" and not np.isfinite(y).all()):
            raise InputError("y contains NaN, infinity or complex numbers. Remove those rows.")
        if len(y) == 1:
            raise InputError("Found 1 sample, but fitting needs at least 2.")
        if sample_weight is not None:
            sample_weight = _check_sample_weight(unmasked(sample_weight), y)
        seed = getattr(self, "random_state", None) or 0
        preparation = Preparation(
            standardize=true_or_false("standardize", getattr(self, "standardize", True)),
            seed=int(
                seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
            ),
            folds=getattr(self, "folds", FOLDS),
            finds_relatives=self._looks_for_relatives,
            holds_out=self.penalty is None or not isinstance(self, _Linear),
        )
        what = type(self).__name__, self._learner(), self.order
        metric = _metric(getattr(self, "metric", "r2"))
        self._deferred, tuning = fit_one(*what, X, y, sample_weight, groups, preparation, metric)
        self._describe(tuning)
        return self

    @property
    def model_(self) -> FittedModel:
        """The fitted model, of the kind that `audit` returns."""
        return self._deferred.model

    def predict(self, X: Any) -> Floats:
        """One prediction per row. A frame's columns are matched by name."""
        rows = self._new_rows(X)
        return self.model_.predict(rows)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Bounds that hold a share `level` of new targets, in shape (rows, 2).

        The first call refits the model on up to five folds of the training rows.
        """
        rows = self._new_rows(X)
        return self._deferred.complete().predict_interval(rows, level)

    def explain(self, X: Any) -> pl.DataFrame:
        """Split each prediction into `base` and a Shapley value per predictor, which sum to it."""
        rows = self._new_rows(X)
        return self._deferred.with_background().explain(rows)

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None:
        """Write a model file, intervals included, which `honestfit.load` reads back."""
        check_is_fitted(self)
        self._deferred.complete().save(path, with_rows)

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if as_single_row(X, self.model_.encoding.layout) and hasattr(self, "feature_names_in_"):
            return X
        if not hasattr(X, "columns"):
            X = self._checked(X, reset=False)
        elif not hasattr(self, "feature_names_in_") and self.model_.preprocessor.columns[0] == "x0":
            X = X if "x0" in X.columns else self._checked(np.asarray(X), reset=False)
        return X

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        X = unmasked(X)
        # Our reader names infinite cells, so scikit-learn's pass over the values is not needed.
        if isinstance(X, list) and X and isinstance(X[0], list | tuple):
            X = np.array(X, dtype=object) if any(isinstance(v, str) for v in X[0]) else X
        options = {"reset": reset, "ensure_all_finite": False}
        if (
            isinstance(X, np.ndarray)
            and X.dtype.kind in "OU"
            and any(isinstance(v, str) for v in X.flat)
        ):
            return validate_data(self, X, dtype=None, **options)
        return validate_data(self, X, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Linear(_InteractionRegressor):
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


class InteractionPrior(_InteractionRegressor):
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
        return adapted(Prior(self.order, self.penalty), _metric(self.metric))

    def _describe(self, tuning: Tuning) -> None:
        super()._describe(tuning)
        self.order_variances_ = np.array(tuning.order_variances)
        self.noise_variance_ = tuning.noise_variance
        self.predictor_weights_, self.terms_ = tuning.predictor_weights, tuning.terms


class InteractionBlend(_InteractionRegressor):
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
        return adapted(blend if with_rows else blend.without_rows(), _metric(self.metric))

    def _describe(self, tuning: Tuning) -> None:
        self.weights_ = tuning.member_weights
