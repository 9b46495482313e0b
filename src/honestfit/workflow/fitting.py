"""The estimators' job: one learner, fitted to all the rows and every column."""

from dataclasses import replace
from typing import Any

from honestfit.design.canonical import canonical
from honestfit.design.predictors import check_products
from honestfit.design.prepare import Recipe, prepare
from honestfit.errors import InputError
from honestfit.models.base import Learner, Tuning
from honestfit.models.predictor import Predictor
from honestfit.runtime.threads import blas_for
from honestfit.splits.roles import Roles
from honestfit.tables.opening import open_xy
from honestfit.tables.options import Needs, ReadOptions

_TARGET, _WEIGHTS, _GROUPS = "(y)", "(sample_weight)", "(groups)"


def fit_one(
    name: str,
    learner: Learner,
    order: int,
    X: Any,
    y: Any,
    weights: Any,
    groups: Any,
    recipe: Recipe,
) -> tuple[Predictor, Tuning]:
    given = {_TARGET: y, _WEIGHTS: weights, _GROUPS: groups}
    given = {role: values for role, values in given.items() if values is not None}
    source = open_xy(X, given, ReadOptions(), Needs({_TARGET: "number", _GROUPS: "category"}))
    weighted, grouped = (role if role in given else None for role in (_WEIGHTS, _GROUPS))
    columns = [column for column in source.columns if column.name not in given]
    names = tuple(column.name for column in columns)
    recipe = replace(recipe, keep=names, fewest_rows=2)
    rows = prepare(source, Roles(_TARGET, weighted, grouped), columns, recipe).train
    check_products(rows.encoding, order)
    rows = canonical(rows) if recipe.holds_out else rows
    if groups is not None and recipe.holds_out and len(rows.everything.train) < 2:
        raise InputError("groups has one value, so nothing can be held out. Leave it out.")
    with blas_for(rows.n):
        fit = learner.fit(rows, [rows.everything])[0]
    return Predictor(name, "y", False, names, (), rows.encoding, fit.model), fit.tuning
