"""The estimators inside a scikit-learn pipeline, search or ensemble."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    BaseEnsemble,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import FeatureUnion, Pipeline

# These fit their parts on every row, in order. A search or a bagger fits its part on some rows.
_FIT_PARTS_ON_ALL_ROWS = (
    Pipeline,
    FeatureUnion,
    ColumnTransformer,
    TransformedTargetRegressor,
    VotingRegressor,
    VotingClassifier,
    SelectFromModel,
)


def parts(estimator: Any) -> Iterator[Any]:
    """Yield the estimator and every estimator inside it, those in a search's grid included."""
    yield estimator
    for child in _children(estimator):
        yield from parts(child)


def _children(estimator: Any) -> list[Any]:
    """Return the estimators that are among an estimator's own arguments."""

    def estimators_in(value: Any) -> list[Any]:
        if isinstance(value, Mapping):
            value = list(value.values())
        if isinstance(value, list | tuple):
            return [found for item in value for found in estimators_in(item)]
        return [value] if hasattr(value, "fit") and not isinstance(value, type) else []

    return estimators_in(parameters(estimator))


def parameters(estimator: Any) -> dict[str, Any]:
    """Return the arguments that an estimator was built with, if it can tell."""
    return estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}


def members(estimator: Any) -> list[Any]:
    """Return the parts that make an estimator's predictions, as opposed to preparing its inputs.

    Bagging and boosting have none here, since they can apply weights by resampling the rows.
    """
    if isinstance(estimator, Pipeline):
        return [estimator.steps[-1][1]]
    if isinstance(estimator, BaseEnsemble):
        return []
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is None:
        return [LinearRegression()]  # its default
    given = parameters(estimator)
    found = [given.get(name) for name in ("estimator", "regressor", "final_estimator")]
    found += [member for _, member in given.get("estimators") or ()]
    return [member for member in found if hasattr(member, "fit")]


def predicting_parts(estimator: Any) -> Iterator[Any]:
    """Yield the estimator, its members, their members, and so on."""
    yield estimator
    for member in members(estimator):
        yield from predicting_parts(member)


def parts_on_all_rows(estimator: Any) -> Iterator[Any]:
    """Yield the estimator, and the parts of it that are fitted on all of its rows."""
    yield estimator
    if isinstance(estimator, _FIT_PARTS_ON_ALL_ROWS):
        for child in _children(estimator):
            yield from parts_on_all_rows(child)
    elif (final := parameters(estimator).get("final_estimator")) is not None:
        yield from parts_on_all_rows(final)
