"""The held-out R² that is lost without a predictor, a set of predictors, or an interaction.

To take predictors away without refitting, each row borrows their values from a row that the other
predictors would expect to have similar ones. So, as with a refit, a predictor that others can
stand in for costs little. Two independent borrowings give errors e₁ and e₂, and the mean of e₁e₂
is the squared error of the averaged prediction. This is a form of conditional permutation
importance (Strobl and others 2008).

For another loss L, the same extrapolation to endless borrowings is 2 L(mean of the two predictions)
minus the mean of their two losses. Under squared error, that is e₁e₂ exactly.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.metric import Metric
from honestfit.data.target import Target
from honestfit.explain.stand_ins import MutualRegression
from honestfit.features.layout import Layout
from honestfit.models.base import Model
from honestfit.results.explanation import Importance
from honestfit.results.scores import LossEstimate

Predictors = tuple[int, ...]
Predict = Callable[[Chunk], Floats]

_STACKED_CELLS = 2_000_000  # predictors × rows that are predicted at a time
_PAIR_ROWS = 250
_JITTER = 0.05  # shuffles the rows freely where the other predictors say little


@dataclass(frozen=True, eq=False)
class ConditionalPermutation:
    """Held-out rows, and for each set of predictors the two rows that each row borrows from."""

    layout: Layout
    rows: Chunk
    donors: dict[Predictors, Ints]  # each of shape (2, rows)
    y_mean: float

    @classmethod
    def of(
        cls,
        layout: Layout,
        rows: Chunk,
        regression: MutualRegression,
        sets: Iterable[Predictors],
        y_mean: float,
        draws: int,
        rng: np.random.Generator,
    ) -> "ConditionalPermutation":
        """Repeat the rows `draws` times, each time with other donors."""
        donors = {each: _neighbours(regression.expected(each), draws, rng) for each in sets}
        return cls(layout, Chunk.join([rows] * draws), donors, y_mean)

    def losses(
        self, held_out_predictions: Predict, metric: Metric, target: Target
    ) -> dict[Predictors, Importance]:
        """Return the R² lost without each set, largest first, and any other metric's rise."""
        changes = [((each,), side) for each in self.donors for side in (0, 1)]
        predictions = self._predict(held_out_predictions, [((), 0), *changes], len(self.rows))
        errors = self.rows.y - predictions
        lost = zip(self.donors, errors[1::2] * errors[2::2] - errors[0] ** 2, strict=True)
        found = {each: self._summary(each, by_row) for each, by_row in lost}
        if not metric.is_squared_error:
            for k, each in enumerate(self.donors):
                rise = self._rise(metric, target, predictions[[0, 2 * k + 1, 2 * k + 2]])
                found[each] = replace(found[each], loss_added=rise)
        return ranked(found)

    def interactions(self, model: Model, leading: Sequence[int]) -> dict[Predictors, Importance]:
        """Return the variance of each pair's interaction: a quarter of the double difference's."""
        pairs = list(combinations(leading, 2))
        if not pairs:
            return {}
        subsets = [(), *combinations(leading, 1), *pairs]
        changes = [([(j,) for j in each], 0) for each in subsets]
        predicted = self._predict(model.predict, changes, _PAIR_ROWS)
        at = dict(zip(subsets, predicted, strict=True))
        squares = {(j, k): (at[()] - at[j,] - at[k,] + at[j, k]) ** 2 / 4 for j, k in pairs}
        return {pair: self._summary(pair, each) for pair, each in squares.items()}

    def _predict(
        self, predict: Predict, changes: Sequence[tuple[Iterable[Predictors], int]], count: int
    ) -> Floats:
        """Predict the first `count` rows under each change, which names sets and a side."""
        together = max(1, _STACKED_CELLS // (count * len(self.layout.names)))
        parts = [
            predict(Chunk.join([self._borrowed(sets, side, count) for sets, side in some]))
            for some in (changes[at : at + together] for at in range(0, len(changes), together))
        ]
        return np.hstack(parts).reshape(len(changes), -1)

    def _borrowed(self, sets: Iterable[Predictors], side: int, count: int) -> Chunk:
        """Return the first `count` rows, with the values of each set taken from its donors."""
        result = self.rows.take(np.arange(min(count, len(self.rows))))
        for predictors in sets:
            donors = self.donors[predictors][side, :count]
            for j in predictors:
                self.layout.values_of(result, j)[:] = self.layout.values_of(self.rows, j)[donors]
        return result

    def _summary(self, predictors: Predictors, losses: Floats) -> Importance:
        """Return the first rows' mean loss as a share of the variance, with its interval."""
        rows = self.rows.take(slice(len(losses)))
        names = tuple(self.layout.names[j] for j in predictors)
        return Importance(names, *_ratio_of_means(rows, losses, (rows.y - self.y_mean) ** 2))

    def _rise(self, metric: Metric, target: Target, predictions: Floats) -> LossEstimate:
        """Return the rise in a loss, from predictions as they were and under two borrowings."""
        truth = target.to_units(self.rows.y)
        before, first, second = metric.loss(truth, target.to_units(predictions))
        averaged = metric.loss(truth, target.to_units(predictions[1:].mean(axis=0)))
        rises = 2 * averaged - (first + second) / 2 - before
        base = float(np.average(before, weights=self.rows.w))
        ends = _ratio_of_means(self.rows, rises, np.ones(len(rises)))
        value, low, high = (metric.score(max(base + end, 0.0)) - metric.score(base) for end in ends)
        return LossEstimate(metric.name, value, low, high)


def _ratio_of_means(rows: Chunk, above: Floats, below: Floats) -> tuple[float, float, float]:
    """Return the ratio of two weighted means over the rows, and the ends of its 95% t interval.

    The error of the ratio comes from the delta method. Rows of one unit are summed, since they are
    not independent of each other.
    """
    weights = rows.w / rows.w.sum()
    denominator = float(weights @ below) or 1.0
    ratio = float(weights @ above) / denominator
    units = np.unique(rows.unit, return_inverse=True)[1]
    sums = np.bincount(units, weights * (above - ratio * below) / denominator)
    freedom = max(len(sums) - 1, 1)
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(sums @ sums * len(sums) / freedom))
    return ratio, ratio - margin, ratio + margin


def ranked(found: dict[Predictors, Importance]) -> dict[Predictors, Importance]:
    """Return the same items, with the largest loss first."""
    return dict(sorted(found.items(), key=lambda item: -item[1].r2_lost))


def _neighbours(expected: Floats, draws: int, rng: np.random.Generator) -> Ints:
    """Return each row's two neighbours in the order of `expected`, in shape (2, draws × rows)."""
    order = np.argsort(expected + _JITTER * rng.normal(size=(draws, len(expected))), axis=1)
    place, last = np.argsort(order, axis=1), len(expected) - 1
    before = np.where(place == 0, min(2, last), place - 1)
    after = np.where(place == last, max(last - 2, 0), place + 1)
    return np.array([np.take_along_axis(order, side, axis=1).ravel() for side in (before, after)])
