"""The lasso with a free intercept on a few columns, and the duality gap that certifies it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats
from honestfit.solvers.lasso_homotopy import COLLINEAR, follow

# A correlation may pass the penalty by this much, in units of sd(column)·sd(target).
SLACK = 1e-11


@dataclass(frozen=True)
class Problem:
    moments: Floats  # weighted mean cross-products of [1, columns, target]
    signs: Floats  # of the solution at a larger penalty than any below
    penalties: Floats  # falling

    @cached_property
    def covariance(self) -> Floats:
        """Of [columns, target], and exactly 0 for whatever is constant."""
        means = self.moments[0, 1:]
        covariance: Floats = self.moments[1:, 1:] - np.outer(means, means)
        constant = covariance.diagonal() <= COLLINEAR * self.moments.diagonal()[1:]
        if constant.any():
            covariance[constant], covariance[:, constant] = 0, 0
        return covariance

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())


@dataclass(frozen=True)
class Solutions:
    """One entry per penalty."""

    residuals: Floats  # as multiples of [1, columns, target]: [-intercept, -coefficients, 1]
    errors: Floats  # mean squared residual
    gaps: Floats  # bounds on the objective's excess, as a share of the target's variance


def solve(problems: Sequence[Problem]) -> list[Solutions]:
    """Minimise mean squared residual / 2 + penalty·‖coefficients‖₁."""
    shape = len(problems), max(1, *(len(problem.signs) for problem in problems))
    grams = np.zeros((*shape, shape[1]))
    targets, factors, signs = np.zeros(shape), np.ones(shape), np.zeros(shape)
    scales = [1 / np.where(problem.sd > 0, problem.sd, 1) for problem in problems]
    for p, (problem, scale) in enumerate(zip(problems, scales, strict=True)):
        size, gram = len(problem.signs), problem.covariance
        np.multiply(gram[:-1, :-1], np.outer(scale[:-1], scale[:-1]), out=grams[p, :size, :size])
        targets[p, :size] = gram[-1, :-1] * scale[:-1] * scale[-1]
        factors[p, :size], signs[p, :size] = scale[:-1] * scale[-1], problem.signs
    paths = follow(grams, targets, factors, signs, [problem.penalties for problem in problems])
    return [
        _certify(problem, path[: len(problem.penalties), : len(scale) - 1] * scale[:-1] / scale[-1])
        for problem, path, scale in zip(problems, paths, scales, strict=True)
    ]


def _certify(problem: Problem, coefficients: Floats) -> Solutions:
    residuals = np.ones((len(coefficients), len(problem.moments)))
    residuals[:, 1:-1] = -coefficients
    residuals[:, 0] = -residuals[:, 1:] @ problem.moments[0, 1:]
    products = residuals[:, 1:] @ problem.covariance
    errors = np.maximum(np.einsum("ij,ij->i", products, residuals[:, 1:]), 0)
    correlations, penalties, sd = products[:, :-1], problem.penalties, problem.sd

    # The dual point is the residual, shrunk until no correlation passes the penalty. Without a
    # penalty nothing can be shrunk to fit, so what collinear columns leave must be forgiven.
    slack = np.where(penalties > 0, SLACK, np.sqrt(COLLINEAR))[:, None] * (sd[:-1] * sd[-1])
    largest = (np.abs(correlations) - slack).max(axis=1, initial=0)
    shrink = np.divide(penalties, largest, out=np.ones_like(largest), where=largest > penalties)
    gaps = (
        errors * (1 - shrink) ** 2 / 2
        + penalties * np.abs(coefficients).sum(axis=1)
        - shrink * np.einsum("ij,ij->i", coefficients, correlations)
    )
    return Solutions(residuals, errors, gaps / (sd[-1] ** 2 or 1))
