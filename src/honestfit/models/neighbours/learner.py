"""Learning the neighbours' metric and kernel, by stochastic descent on leave-one-out error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.linalg.adam import Adam
from honestfit.models.base import Fit, Tuning
from honestfit.models.held_rows import held_rows, lack_of_room, scaled_rows
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.models.neighbours.parameters import Parameters
from honestfit.models.neighbours.problem import Problem
from honestfit.runtime.threads import map_list, serial_blas

_STEPS_PER_SEARCH = 25
_MOST_CHECKED, _MOST_REPORTED = 1000, 10_000


def checking_rows(rows: Rows) -> Bools:
    """Mark a quarter of `held_rows`, whose errors stop the descent but never steer it."""
    return np.asarray(np.arange(len(held_rows(rows))) % 4 == 0)


@dataclass(frozen=True)
class Neighbours:
    """Kriging from the nearest rows, in a metric that is learned from the table."""

    mixes: bool = False  # whether the metric may rotate the columns, or only stretch them
    count: int = 40
    training_count: int = 24
    batch: int = 96
    pieces: int = 8
    effort: float = 1.0
    rate: float = 0.08
    mix_rate: float = 0.02
    patience: int = 3

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        tuning = Tuning(left_out=lack_of_room(rows))
        scaled_rows(rows)  # before the threads, which would each compute it

        def fit_fold(fold: Fold) -> Fit:
            return Fit(self.fit_guided(rows, fold, None)[0], tuning)

        return map_list(fit_fold, folds, "Fitting the neighbours")

    def fit_guided(
        self, rows: Rows, fold: Fold, guide: Floats | None
    ) -> tuple[NeighboursModel, Floats]:
        """Fit what a guide leaves. Return the model, and its leave-one-out predictions.

        `guide` holds another model's out-of-fold predictions. It and the predictions returned have
        an entry for each of `held_rows`, which is NaN where there is none.
        """
        problem = Problem.of(rows, fold, guide)
        queries = problem.queries
        checks = checking_rows(rows)[problem.places[queries]]
        rng = np.random.default_rng([rows.splits.seed, self.mixes])
        left_out = np.full(len(held_rows(rows)), np.nan)
        with serial_blas():
            parameters = self._descend(problem, queries[~checks], queries[checks], rng)
            support = problem.support(parameters)
            if len(reported := _spread_out(queries[checks], _MOST_REPORTED)):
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
        return model, left_out

    def _descend(
        self, problem: Problem, steering: Ints, checking: Ints, rng: np.random.Generator
    ) -> Parameters:
        """Run Adam on the errors of the `steering` rows, and keep what suits `checking`."""
        n, width = problem.columns.shape
        unexplained = float(np.average((problem.y - problem.guide) ** 2, weights=problem.weights))
        best = current = Parameters.initial(width, self.pieces, unexplained)
        if not len(steering) or not len(checking):
            return best
        rounds = int(np.clip(self.effort * np.sqrt(n) / 10, 2, 16 * self.effort))
        flexibility = min(1.0, n / 3000)
        mix_rate = self.mix_rate * flexibility * self.mixes
        adam = Adam([0.75 * self.rate * flexibility, mix_rate, self.rate, self.rate, 0.015])
        checking, least, failures = _spread_out(checking, _MOST_CHECKED), np.inf, 0
        chances = problem.weights[steering].astype(np.float64)
        for number in range(rounds + 1):
            size = _STEPS_PER_SEARCH * self.batch if number < rounds else 0
            drawn = rng.choice(steering, size, p=chances / chances.sum())
            queries, place = np.unique(np.concatenate([checking, drawn]), return_inverse=True)
            support = problem.support(current)
            found = problem.neighbours(support.points, queries, self.training_count)[place]
            predicted = problem.predict(current, support, checking, found[: len(checking)])
            loss = float(problem.weights[checking] @ (problem.y[checking] - predicted) ** 2)
            failures += 1
            if loss < least:
                best, least, failures = current, loss, 0
            if number == rounds or failures == self.patience:
                break
            sets = np.column_stack([found[len(checking) :], drawn])
            for step, batch in enumerate(np.split(sets, _STEPS_PER_SEARCH)):
                at = batch.T.copy()
                gradient = current.gradient(
                    problem.columns.take(at, axis=0), problem.y[at], problem.weights[at]
                )
                # A standard normal prior on the log slopes keeps the lines nearly straight.
                prior = 2 * self.batch / n * current.log_slopes
                gradient = replace(gradient, log_slopes=gradient.log_slopes + prior)
                done = (number + step / _STEPS_PER_SEARCH) / rounds
                moved = adam.step(current.arrays(), gradient.arrays(), min(1, 2 - 2 * done))
                current = Parameters(*moved)
        return best


def _spread_out(rows: Ints, most: int) -> Ints:
    """Return at most `most` of these rows, evenly spaced."""
    return rows[:: 1 + (len(rows) - 1) // most] if len(rows) else rows
