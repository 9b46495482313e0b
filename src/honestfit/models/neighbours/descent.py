"""Learning the neighbours' metric and kernel, by stochastic descent on leave-one-out error."""

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.linalg.adam import Adam
from honestfit.models.early_stopping import is_hopeless
from honestfit.models.neighbours.parameters import Parameters
from honestfit.models.neighbours.problem import Problem, spread_out

_NEIGHBOURS, _BATCH = 24, 96
_STEPS_PER_SEARCH = 25  # the neighbours are found anew after this many steps
_SEARCHES_PER_ROOT_ROW, _MOST_SEARCHES = 0.15, 20
_MOST_CHECKED = 1000
# A checked loss is noisy, so later parameters are kept unless they do this much worse.
_TOLERANCE, _PATIENCE = 1.01, 3
_ROWS_FOR_FULL_FREEDOM = 700


def descend(problem: Problem, seed: int, rival: Floats | None, *, mixes: bool) -> Parameters | None:
    """Run Adam on the errors of the steering rows, and stop it by those of the checking rows.

    With `mixes` the metric may rotate the columns, and otherwise only stretch them. Return None as
    soon as it shows that the neighbours add nothing to `rival`, which predicts `problem.y`.
    """
    start, rng = problem.initial(), np.random.default_rng(seed)
    steering, checking = problem.steering, problem.checking
    if rival is not None:  # under time it predicts only the latest rows
        checking = checking[~np.isnan(rival[checking])]
    checking = spread_out(checking, _MOST_CHECKED)
    if not len(steering) or not len(checking):
        return start
    searches = int(np.clip(_SEARCHES_PER_ROOT_ROW * np.sqrt(len(problem.y)), 2, _MOST_SEARCHES))
    steps = _Steps(problem, start, searches * _STEPS_PER_SEARCH, mixes=mixes)
    chances = problem.weights[steering].astype(np.float64)

    def loss_of(predicted: Floats) -> float:
        return float(problem.weights[checking] @ (problem.y[checking] - predicted) ** 2)

    best, failures = start, 0
    losses: list[float] = []
    for remaining in range(searches, -1, -1):
        size = _STEPS_PER_SEARCH * _BATCH if remaining else 0
        drawn = rng.choice(steering, size, p=chances / chances.sum())
        predicted, neighbours = _predict_and_search(problem, steps.average, checking, drawn)
        losses.append(loss_of(predicted))
        if rival is not None and is_hopeless(losses, predicted, rival[checking], loss_of):
            return None
        failures += 1
        if losses[-1] <= _TOLERANCE * min(losses):
            best, failures = steps.average, 0
        if not remaining or failures == _PATIENCE:
            break
        for sets in np.split(np.column_stack([neighbours, drawn]), _STEPS_PER_SEARCH):
            steps.take(sets.T.copy())
    return best


def _predict_and_search(
    problem: Problem, parameters: Parameters, checking: Ints, drawn: Ints
) -> tuple[Floats, Ints]:
    """Return the predictions for the checking rows, and the neighbours of the drawn rows."""
    queries, place = np.unique(np.concatenate([checking, drawn]), return_inverse=True)
    support = problem.support(parameters)
    found = problem.neighbours(support.points, queries, _NEIGHBOURS)[place]
    predicted = problem.predict(parameters, support, checking, found[: len(checking)])
    return predicted, found[len(checking) :]


class _Steps:
    """Adam's steps, which slow down over the second half, and their running average."""

    def __init__(self, problem: Problem, start: Parameters, count: int, *, mixes: bool) -> None:
        self._problem, self._left, self._count = problem, count, count
        self._latest = self.average = start
        freedom = min(1.0, len(problem.y) / _ROWS_FOR_FULL_FREEDOM)
        mixing_rate = 0.03 * freedom if mixes else 0.0
        self._adam = Adam([0.11 * freedom, mixing_rate, 0.15, 0.15, 0.015])

    def take(self, sets: Ints) -> None:
        """Take one step on these sets of rows, of shape (size, sets), whose queries come last."""
        problem, latest = self._problem, self._latest
        columns = problem.columns.take(sets, axis=0)
        by_loss = latest.gradient(columns, problem.y[sets], problem.weights[sets])
        # The batch stands for all the rows, so it bears this share of the prior.
        share = sets.shape[1] / len(problem.y)
        pairs = zip(by_loss.arrays(), latest.prior_gradient().arrays(), strict=True)
        gradients: list[Floats] = [loss + share * prior for loss, prior in pairs]
        moved = self._adam.step(latest.arrays(), gradients, min(1, 2 * self._left / self._count))
        pairs = zip(self.average.arrays(), moved, strict=True)
        self.average = Parameters(*(old + 0.1 * (new - old) for old, new in pairs))
        self._latest, self._left = Parameters(*moved), self._left - 1
