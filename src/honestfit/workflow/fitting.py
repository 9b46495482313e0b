"""The estimators' job: one learner, fitted to all the rows and every column."""

from dataclasses import replace
from typing import Any

from honestfit.data.metric import R2, Metric
from honestfit.data.roles import Roles
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.features.canonical import canonical
from honestfit.features.prepare import Preparation, prepare
from honestfit.features.preprocessor import Preprocessor
from honestfit.features.selection import check_products
from honestfit.models.base import Learner, Tuning
from honestfit.models.fitted import FittedModel
from honestfit.models.targets.bounds import BoundedModel
from honestfit.options.reading import ReadOptions
from honestfit.runtime.threads import blas_for
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_xy
from honestfit.workflow.deferred import DeferredModel
from honestfit.workflow.target import check_domain

_TARGET, _WEIGHTS, _GROUPS = "(y)", "(sample_weight)", "(groups)"


def fit_one(
    name: str,
    learner: Learner,
    order: int,
    X: Any,
    y: Any,
    weights: Any,
    groups: Any,
    preparation: Preparation,
    metric: Metric = R2,
) -> tuple[DeferredModel, Tuning]:
    """Read X and y, and fit `learner` to all the rows."""
    given = {_TARGET: y, _WEIGHTS: weights, _GROUPS: groups}
    given = {role: values for role, values in given.items() if values is not None}
    source = open_xy(X, given, ReadOptions(), Needs({_TARGET: "number", _GROUPS: "category"}))
    weighted, grouped = (role if role in given else None for role in (_WEIGHTS, _GROUPS))
    columns = [column for column in source.columns if column.name not in given]
    names = tuple(column.name for column in columns)
    preparation = replace(preparation, keep=names, fewest_rows=2)
    rows = prepare(source, Roles(Target(_TARGET), weighted, grouped), columns, preparation).rows
    check_domain(rows, metric)
    check_products(rows.encoding, order)
    rows = canonical(rows) if preparation.holds_out else rows
    if groups is not None and preparation.holds_out and len(rows.everything.train) < 2:
        raise InputError("groups has one value, so nothing can be held out. Leave it out.")
    with blas_for(rows.n):
        fit = learner.fit(rows, [rows.everything])[0]
    target = Target("y")
    if isinstance(fit.model, BoundedModel):
        target = replace(target, low=fit.model.low, high=fit.model.high)
    model = FittedModel(name, target, Preprocessor.of(columns, (), rows.encoding), fit.model)
    return DeferredModel(model, learner, rows), fit.tuning
