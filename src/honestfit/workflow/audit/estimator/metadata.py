"""Getting weights and groups to the parts of a scikit-learn estimator that use them.

scikit-learn has two ways to pass them, and neither reaches every estimator. Keywords such as
`ridge__sample_weight` cannot reach a pipeline inside an ensemble. Metadata routing is refused by
AdaBoost and unknown to CatBoost. Keywords are used wherever they suffice, and routing where they
do not, or where the user has made routing requests. The global setting changes nothing.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from honestfit.errors import InputError
from honestfit.workflow.audit.estimator.parts import (
    members,
    parameters,
    parts,
    parts_on_all_rows,
    predicting_parts,
)

WEIGHTS, GROUPS = "sample_weight", "groups"


def fit_copy(estimator: Any, X: Any, y: Any, weights: Any = None, groups: Any = None) -> Any:
    """Fit and return a clone of the estimator, with the weights and groups that are not None."""
    copy = clone(estimator, safe=False)
    metadata = {} if weights is None else {WEIGHTS: weights}
    splitting = [] if groups is None else list(filter(_splits_by_group, parts_on_all_rows(copy)))
    for part in splitting:
        part.cv = _SplitterWithGroups(part.cv, groups)
    if groups is not None and (_keyword(copy, GROUPS) or _has_group_splitter(copy)):
        metadata[GROUPS] = groups
    if metadata:
        _fit_with(copy, X, y, metadata)
    else:
        copy.fit(X, y)
    for part in splitting:
        part.cv = part.cv.splitter
    return copy


def needs_groups(estimator: Any) -> bool:
    """Say whether any part of the estimator has a splitter that declares a need for groups."""
    return any(_declares_groups(parameters(part).get("cv")) for part in parts(estimator))


def check_takes_weights(estimator: Any) -> None:
    """Refuse an estimator whose predictions come from a part that cannot be weighted."""
    if _requests(estimator, WEIGHTS):
        return
    for part in predicting_parts(estimator):
        if not members(part) and not has_fit_parameter(part, WEIGHTS):
            raise InputError(
                f"{type(part).__name__} cannot be fitted with weights. Leave them out, or choose "
                "an estimator whose fit takes sample_weight."
            )


def _fit_with(estimator: Any, X: Any, y: Any, metadata: dict[str, Any]) -> None:
    """Fit the estimator with weights or groups, by keywords if they suffice and else by routing."""
    keywords = {name: _keyword(estimator, name) for name in metadata}
    requested = {name: _requests(estimator, name) for name in metadata}
    if all(keywords.values()) and not any(requested.values()):
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{str(keywords[name]): metadata[name] for name in metadata})
        return
    _check_routable(estimator, metadata)
    with config_context(enable_metadata_routing=True):
        for name in metadata:
            _request_where_unset(estimator, name)
        router = get_routing_for_object(estimator)
        routed: dict[str, Any] = {}
        for name, values in metadata.items():
            # The user may have requested the values under other names.
            aliases = router.consumes("fit", {name} | requested[name])
            routed |= dict.fromkeys(aliases, values)
        estimator.fit(X, y, **routed)


def _check_routable(estimator: Any, names: Collection[str]) -> None:
    """Refuse the few nestings that neither keywords nor routing can serve."""
    remedy = "Audit its members one at a time, or"
    for part in predicting_parts(estimator):
        unknown = not members(part) and not hasattr(part, "set_fit_request")
        refuses = isinstance(part, AdaBoostRegressor | AdaBoostClassifier)
        if refuses or (unknown and WEIGHTS in names):
            raise InputError(
                f"This {type(estimator).__name__} needs scikit-learn's metadata routing, which "
                f"{type(part).__name__} does not support. {remedy} leave out the weights or groups."
            )
        stacks = isinstance(part, StackingRegressor | StackingClassifier)
        if stacks and GROUPS in names and any(map(_has_group_splitter, members(part))):
            raise InputError(
                f"scikit-learn cannot pass groups to the members of a {type(part).__name__}. "
                f"{remedy} give the group splitter to the stack's own cv."
            )


def _keyword(estimator: Any, name: str) -> str | None:
    """Return the one keyword of `fit` that takes `name` to every member, if there is one."""
    keywords = {_keyword(member, name) for member in members(estimator)}
    if isinstance(estimator, Pipeline):
        inner = keywords.pop()
        return inner and f"{estimator.steps[-1][0]}__{inner}"
    if not keywords:
        return name if has_fit_parameter(estimator, name) else None
    if has_fit_parameter(estimator, name) or "estimators" in parameters(estimator):
        # These take the plain name and nothing else. A search passes any keyword on.
        return name if keywords == {name} else None
    return keywords.pop()


def _own_requests(part: Any, method: str) -> dict[str, Any]:
    """Return what one part asks for: True, False, an alias, or None where nobody has said."""
    if not hasattr(part, f"set_{method}_request"):
        return {}
    return dict(getattr(part._get_metadata_request(), method).requests)


def _requests(estimator: Any, name: str) -> set[str]:
    """Return the names under which any part's `fit` or `score` has requested `name`."""
    methods = ("fit", "score")
    found = {_own_requests(part, each).get(name) for part in parts(estimator) for each in methods}
    return {name if request is True else request for request in found if request}


def _request_where_unset(estimator: Any, name: str) -> None:
    """Request `name` for predictors and their scorers, and decline it for transformers."""
    for part in parts(estimator):
        predicts = hasattr(type(part), "predict")
        for method in ("fit", "score"):
            if _own_requests(part, method).get(name, False) is None:
                getattr(part, f"set_{method}_request")(**{name: predicts})
        if name == WEIGHTS and parameters(part).get("scoring") is not None:
            part.scoring = _weighted(part.scoring)


def _weighted(scoring: Any) -> Any:
    """Return a search's `scoring` as scorers that request weights, unless the user has chosen."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        return {name: _weighted(each) for name, each in scoring.items()}
    scorer = get_scorer(scoring)
    if hasattr(scorer, "set_score_request") and _own_requests(scorer, "score").get(WEIGHTS) is None:
        return scorer.set_score_request(sample_weight=True)
    return scorer


def _splits_by_group(part: Any) -> bool:
    """Say whether a part's `cv` may use groups. Other people's splitters seldom declare it."""
    splitter = parameters(part).get("cv")
    if not hasattr(splitter, "get_n_splits") or isinstance(splitter, _SplitterWithGroups):
        return False
    return _declares_groups(splitter) or not type(splitter).__module__.startswith("sklearn.")


def _has_group_splitter(estimator: Any) -> bool:
    return any(map(_splits_by_group, parts(estimator)))


def _declares_groups(splitter: Any) -> bool:
    """Say whether a splitter tells scikit-learn's routing that it needs groups."""
    return bool(get_routing_for_object(splitter).consumes("split", [GROUPS]))


@dataclass(frozen=True, eq=False)
class _SplitterWithGroups:
    """A splitter that holds its groups, for owners such as stacking that cannot pass them on."""

    splitter: Any
    groups: Any

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        return self.splitter.split(X, y, self.groups)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> Any:
        return self.splitter.get_n_splits(X, y, self.groups)
