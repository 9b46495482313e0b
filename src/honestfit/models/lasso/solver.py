"""The lasso with a free intercept on a few columns, and the duality gap that certifies it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.lasso.homotopy import COLLINEAR, follow

# A correlation may pass the penalty by this much, in units of sd(column)·sd(target).
TOLERANCE = 1e-11
# Terms solved in step: enough to share numpy's cost per call, few enough to stay in cache.
_TERMS_IN_STEP = 4_000


@dataclass(frozen=True, eq=False)
class Problem:
    moments: Floats  # weighted mean cross-products of [1, columns, target]
    signs: Floats  # of the solution at a larger penalty than any below
    penalties: Floats  # falling
    allowance: float = np.inf  # no further penalty is tried once more terms than this are active
    tolerance: float = TOLERANCE

    @cached_property
    def covariance(self) -> Floats:
        """Return the covariance of [columns, target], with exactly 0 for whatever is constant."""
        means = self.moments[0, 1:]
        covariance: Floats = np.einsum("i,j->ij", means, -means)
        covariance += self.moments[1:, 1:]
        constant = covariance.diagonal() <= COLLINEAR * self.moments.diagonal()[1:]
        if constant.any():
            covariance[constant], covariance[:, constant] = 0, 0
        return covariance

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())


@dataclass(frozen=True, eq=False)
class Solutions:
    """The solutions of one problem, with an entry for each penalty that was reached."""

    penalties: Floats
    residuals: Floats  # as multiples of [1, columns, target]: [-intercept, -coefficients, 1]
    errors: Floats  # mean squared residual
    gaps: Floats  # bounds on the objective's excess, as a share of the target's variance


def solve(problems: Sequence[Problem]) -> list[Solutions]:
    """Minimise mean squared residual / 2 + penalty·‖coefficients‖₁."""
    waiting = sorted(range(len(problems)), key=lambda p: -len(problems[p].signs))
    solved: dict[int, Solutions] = {}
    while waiting:
        count = 1 + _TERMS_IN_STEP // len(problems[waiting[0]].moments)
        group, waiting = waiting[:count], waiting[count:]
        solved.update(zip(group, _solve_in_step([problems[p] for p in group]), strict=True))
    return [solved[p] for p in range(len(problems))]


def _solve_in_step(problems: Sequence[Problem]) -> Iterator[Solutions]:
    shape = len(problems), max(1, *(len(problem.signs) for problem in problems))
    grams = np.zeros((*shape, shape[1]))
    targets, factors, signs = np.zeros(shape), np.ones(shape), np.zeros(shape)
    orders = [np.argsort(problem.signs == 0, kind="stable") for problem in problems]
    scales = [1 / np.where(problem.sd > 0, problem.sd, 1) for problem in problems]
    for p, (problem, order, scale) in enumerate(zip(problems, orders, scales, strict=True)):
        own, rows = slice(len(order)), problem.covariance[order]
        rows *= scale[order, None]
        np.multiply(rows.take(order, axis=1), scale[order], out=grams[p, own, own])
        targets[p, own], factors[p, own] = rows[:, -1] * scale[-1], scale[order] * scale[-1]
        signs[p, own] = problem.signs[order]
    penalties = [problem.penalties for problem in problems]
    allowances = np.array([problem.allowance for problem in problems])
    paths = follow(grams, targets, factors, signs, penalties, allowances)
    for problem, path, order, scale in zip(problems, paths, orders, scales, strict=True):
        yield _certify(problem, path[:, np.argsort(order)] * (scale[:-1] / scale[-1]))


def _certify(problem: Problem, coefficients: Floats) -> Solutions:
    residuals = np.ones((len(coefficients), len(problem.moments)))
    residuals[:, 1:-1] = -coefficients
    residuals[:, 0] = -residuals[:, 1:] @ problem.moments[0, 1:]
    products = residuals[:, 1:] @ problem.covariance
    errors = np.maximum(np.einsum("ij,ij->i", products, residuals[:, 1:]), 0)
    correlations, penalties, sd = products[:, :-1], problem.penalties[: len(errors)], problem.sd

    # The dual point is the residual, shrunk until no correlation passes the penalty.
    tolerance = problem.tolerance * sd[:-1] * sd[-1]
    largest = (np.abs(correlations) - tolerance).max(axis=1, initial=0)
    shrink = np.divide(penalties, largest, out=np.ones_like(largest), where=largest > penalties)
    gaps = (
        errors * (1 - shrink) ** 2 / 2
        + penalties * np.abs(coefficients).sum(axis=1)
        - shrink * np.einsum("ij,ij->i", coefficients, correlations)
    )
    return Solutions(penalties, residuals, errors, gaps / (sd[-1] ** 2 or 1))
