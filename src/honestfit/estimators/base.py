"""What all the estimators share: scikit-learn's checks of X and y, fitting and predicting."""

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
from honestfit.models.fitted import FittedModel
from honestfit.options.checks import not_negative, one_of, whole_number
from honestfit.options.declaration import true_or_false
from honestfit.options.models import HIGHEST_ORDER
from honestfit.tables.formats.frames import unmasked
from honestfit.workflow.fitting import fit_one


def named_metric(name: str) -> Metric:
    return METRICS[one_of(*METRICS)("metric", name)]


class InteractionRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The methods of every estimator. A subclass gives its `Learner` and describes the fit."""

    order: int
    penalty: float | None
    _looks_for_relatives = True

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _holds_rows_out(self) -> bool:
        """Say whether fitting tunes anything on held-out rows."""
        return True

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
            holds_out=self._holds_rows_out(),
        )
        what = type(self).__name__, self._learner(), self.order
        metric = named_metric(getattr(self, "metric", "r2"))
        self._deferred, tuning = fit_one(*what, X, y, sample_weight, groups, preparation, metric)
        self._describe(tuning)
        return self

    @property
    def model_(self) -> FittedModel:
        """The fitted model, of the kind that `audit` returns."""
        return self._deferred.model

    def predict(self, X: Any) -> Floats:
        """Return one prediction per row. A frame's columns are matched by name."""
        rows = self._new_rows(X)
        return self.model_.predict(rows)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """Return bounds that hold a share `level` of new targets, in shape (rows, 2).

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
