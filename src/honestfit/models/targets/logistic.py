"""Logistic regression on the columns alone, under a ridge penalty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.linear.model import ColumnModel
from honestfit.models.targets.likelihoods import bernoulli, maximise
from honestfit.models.targets.links import Link, MappedModel, ScoreMap
from honestfit.runtime.threads import map_list

_MOST_FLOPS = 2e8  # of one Newton step
_FIRST_PENALTY = 4.0  # a prior standard deviation of 0.5 for the slope of a z-score
_PENALTY_UPDATES = 3
_INTERCEPT_PENALTY = 0.01  # keeps it finite in a fold that has only one level
_PENALTY_RANGE = 1e-2, 1e6


def logistic_fits_budget(rows: Rows) -> bool:
    """Say whether the columns are few enough for Newton's method on every fold."""
    columns = _design(rows).count
    return max(len(rows.sample), columns) * columns**2 <= _MOST_FLOPS


def _design(rows: Rows) -> Design:
    return Design(rows.encoding.standardised, 1, gaps=True)


@dataclass(frozen=True)
class Logistic:
    """Logistic regression on `rows.sample`, with the ridge penalty that maximises the evidence."""

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return map_list(partial(_fit, rows), folds, "Fitting logistic regression")


def _fit(rows: Rows, fold: Fold) -> Fit:
    train, design = rows.sample.only(fold.train), _design(rows)
    basis = np.vstack([np.ones(len(train)), design.columns(train)])
    likelihood = bernoulli(train.y, train.w / train.w.mean())
    coefficients, penalty = np.zeros(len(basis)), _FIRST_PENALTY
    for _ in range(_PENALTY_UPDATES + 1):
        precision = np.diag([_INTERCEPT_PENALTY] + [penalty] * design.count)
        coefficients, hessian = maximise(likelihood, basis, precision, coefficients)
        penalty = _updated_penalty(penalty, coefficients, hessian)
    log_odds = ColumnModel(design, float(coefficients[0]), coefficients[1:])
    return Fit(MappedModel(log_odds, ScoreMap(Link("logit"))))


def _updated_penalty(penalty: float, coefficients: Floats, hessian: Floats) -> float:
    """Return MacKay's update: the effective number of slopes over the sum of their squares."""
    effective = np.sum(1 - penalty * np.linalg.inv(hessian).diagonal()[1:])
    squares = max(float(coefficients[1:] @ coefficients[1:]), 1e-300)
    return float(np.clip(effective / squares, *_PENALTY_RANGE))
