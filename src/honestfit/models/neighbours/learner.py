"""Fitting neighbours to the target, or to what another model leaves of it."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.held_rows import held_rows, scaled_rows
from honestfit.models.neighbours.descent import descend
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.models.neighbours.parameters import Parameters
from honestfit.models.neighbours.problem import Problem, spread_out
from honestfit.runtime.threads import serial_blas

_MOST_REPORTED = 10_000


@dataclass(frozen=True, eq=False)
class NeighboursFit:
    """A fitted model, with leave-one-out predictions for the rows that did not steer it."""

    model: NeighboursModel
    left_out: Floats  # for each of `held_rows`; NaN for all but the checking rows


@dataclass(frozen=True)
class Neighbours:
    """Kriging from the `count` nearest rows, in a metric that is learned from the table."""

    count: int = 40

    def fit_residuals(
        self, rows: Rows, fold: Fold, baseline: Floats | None, rival: Floats | None = None
    ) -> NeighboursFit | None:
        """Fit what a baseline leaves, or the target itself if there is none.

        The baseline and the rival hold other models' out-of-fold predictions for `held_rows`, or
        NaN. What a baseline leaves is mostly noise, so only without one may the metric mix the
        columns. Return None if the neighbours add nothing to the rival.
        """
        problem = Problem.of(rows, fold, baseline)
        if rival is not None:
            rival = (rival[problem.places] - problem.centre) / problem.spread
        with serial_blas():
            parameters = descend(problem, rows.splits.seed, rival, mixes=baseline is None)
            return None if parameters is None else self._finish(rows, problem, parameters)

    def _finish(self, rows: Rows, problem: Problem, parameters: Parameters) -> NeighboursFit:
        support, left_out = problem.support(parameters), np.full(len(held_rows(rows)), np.nan)
        if len(reported := spread_out(problem.checking, _MOST_REPORTED)):
            neighbours = problem.neighbours(support.points, reported, self.count)
            predicted = problem.predict(parameters, support, reported, neighbours)
            left_out[problem.places[reported]] = problem.centre + problem.spread * predicted
        model = NeighboursModel(
            scaled_rows(rows)[0],
            problem.chosen,
            parameters.warp,
            parameters.kernel,
            float(parameters.trust),
            problem.centre,
            problem.spread,
            min(self.count, len(problem.y)),
            support,
        )
        return NeighboursFit(model, left_out)
