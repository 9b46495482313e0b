"""Weights and groups reach every part that uses them, whatever scikit-learn's routing is set to."""

import numpy as np
import pytest
from pytest import approx
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LassoCV, LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from honestfit import InputError
from honestfit.workflow.audit.estimator.metadata import check_takes_weights, fit_copy

X = np.random.default_rng(0).normal(size=(60, 2))
TRUTH, GROUPS = X @ [1.0, 2.0], np.arange(60) // 5
# Every third row is wrong by 50, which only its tiny weight can undo.
WEIGHTS = np.where(np.arange(60) % 3, 1.0, 1e-9)
SPOILED = TRUTH + 50 * (WEIGHTS < 1)


@pytest.fixture(autouse=True, params=[False, True], ids=["routing off", "routing on"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield


def scaled(last=None):
    return make_pipeline(StandardScaler(), Ridge(1e-6) if last is None else last)


def search(estimator=None, parameter="alpha", **options):
    options.setdefault("cv", GroupKFold(2))
    estimator = Ridge() if estimator is None else estimator
    return GridSearchCV(estimator, {parameter: [1e-6, 1e-5]}, error_score="raise", **options)


def vote(*members):
    return VotingRegressor([(f"m{j}", member) for j, member in enumerate(members)])


def stack(member, **options):
    return StackingRegressor([("m", member)], **options)


class OwnSplitter(KFold):
    """It uses groups without declaring so."""

    def split(self, X, y=None, groups=None):
        return GroupKFold(2).split(X, y, groups)

    def get_n_splits(self, X=None, y=None, groups=None):
        return 2


class Plain:
    """A regressor that knows nothing of scikit-learn."""

    def fit(self, X, y, sample_weight=None):
        self.slopes = np.linalg.lstsq(X * sample_weight[:, None], y * sample_weight)[0]

    def predict(self, X):
        return X @ self.slopes


class TakesGroups(RegressorMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.groups_ = groups
        return self


NESTED = {
    "plain": Plain(),
    "pipeline in pipeline": scaled(scaled()),
    "vote": vote(Ridge(1e-6), LinearRegression()),
    "vote of pipelines": vote(scaled(), LinearRegression()),
    "vote of searches": vote(search(), search(scaled(), "ridge__alpha", scoring="r2")),
    "several scorers": vote(scaled(), search(scoring=["r2", "explained_variance"], refit="r2")),
    "stack of a pipeline": stack(scaled(), cv=GroupKFold(2)),
    "stack under a pipeline": stack(Ridge(1e-6), final_estimator=scaled(), cv=2),
    "stack under a search": stack(Ridge(1e-6), final_estimator=search(), cv=2),
    "transformed by default": TransformedTargetRegressor(),
    "search": search(),
    "own splitter": search(cv=OwnSplitter()),
    "search of a pipeline": search(scaled(), "ridge__alpha"),
    "search in a pipeline": scaled(search()),
    "search of a vote": search(vote(scaled()), "m0__ridge__alpha"),
    "search of a search": search(search(), "estimator__tol"),
    "search of a lasso": search(scaled(LassoCV(cv=GroupKFold(2))), "lassocv__tol"),
    "ridge with folds": scaled(RidgeCV([1e-6, 1e-5], cv=GroupKFold(2))),
    "selector": make_pipeline(RFECV(Ridge(), min_features_to_select=2, cv=GroupKFold(2)), scaled()),
    "transformed": TransformedTargetRegressor(vote(scaled()), transformer=StandardScaler()),
    "boosting": scaled(AdaBoostRegressor(LinearRegression(), n_estimators=2, random_state=0)),
    "bagging": BaggingRegressor(Ridge(1e-6), n_estimators=2, random_state=0),
}


@pytest.mark.parametrize("name", NESTED)
def test_weights_and_groups_reach_every_part(name):
    estimator, before = NESTED[name], repr(NESTED[name])
    check_takes_weights(estimator)
    fitted = fit_copy(estimator, X, SPOILED, WEIGHTS, GROUPS)
    assert fitted.predict(X) == approx(TRUTH, abs=0.1)
    assert repr(estimator) == before


def test_a_search_splits_as_it_would_alone():
    with config_context(enable_metadata_routing=False):
        alone = search().fit(X, SPOILED, groups=GROUPS)
    fitted = fit_copy(search(), X, SPOILED, groups=GROUPS)
    assert fitted.best_score_ == alone.best_score_
    assert isinstance(fitted.cv, GroupKFold)


def test_groups_reach_a_fit_that_takes_them():
    assert (fit_copy(scaled(TakesGroups()), X, TRUTH, groups=GROUPS)[-1].groups_ == GROUPS).all()


def test_the_users_own_requests_are_kept():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight="scaling_weight")
        pipeline = make_pipeline(scaler, Ridge().set_fit_request(sample_weight=False))
    fitted = fit_copy(pipeline, X, SPOILED, WEIGHTS)
    assert fitted[0].mean_ == approx(np.average(X, axis=0, weights=WEIGHTS))
    assert fitted.predict(X).mean() == approx(SPOILED.mean())


def test_a_member_that_cannot_be_weighted_is_named():
    with pytest.raises(InputError, match="KNeighborsRegressor cannot be fitted with weights"):
        check_takes_weights(vote(Ridge(), scaled(KNeighborsRegressor())))


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (stack(search()), "members of a StackingRegressor"),
        (vote(scaled(), AdaBoostRegressor()), "AdaBoostRegressor does not support"),
        (vote(scaled(), Plain()), "Plain does not support"),
    ],
)
def test_what_cannot_be_delivered_is_refused_rather_than_dropped(estimator, cause):
    with pytest.raises(InputError, match=cause):
        fit_copy(estimator, X, SPOILED, WEIGHTS, GROUPS)
