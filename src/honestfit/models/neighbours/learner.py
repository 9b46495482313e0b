"""Fitting neighbours to the target, or to what another model leaves of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.held_rows import held_rows, lack_of_room, scaled_rows
from honestfit.models.neighbours.descent import descend
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.models.neighbours.problem import Problem, spread_out
from honestfit.runtime.threads import map_list, serial_blas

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

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        scaled_rows(rows)  # before the threads, which would each compute it
        tuning = Tuning(left_out=lack_of_room(rows))

        def fit_fold(fold: Fold) -> Fit:
            return Fit(self.fit_residuals(rows, fold, None).model, tuning)

        return map_list(fit_fold, folds, "Fitting the neighbours")

    def fit_residuals(self, rows: Rows, fold: Fold, baseline: Floats | None) -> NeighboursFit:
        """Fit what a baseline leaves, or the target itself if there is none.

        The baseline holds another model's out-of-fold predictions for `held_rows`, or NaN. What it
        leaves is mostly noise, so only without one may the metric mix the columns.
        """
        problem, left_out = Problem.of(rows, fold, baseline), np.full(len(held_rows(rows)), np.nan)
        with serial_blas():
            parameters = descend(problem, rows.splits.seed, mixes=baseline is None)
            support = problem.support(parameters)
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
