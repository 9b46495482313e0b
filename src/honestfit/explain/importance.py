"""The held-out R² that is lost without a predictor, a set of predictors, or an interaction.

This is a form of conditional permutation importance (Strobl and others 2008). To take predictors
away without refitting, each row takes their values from a donor: a row for which the other
predictors expect similar ones. So, as with a refit, a predictor that is collinear with others costs
little. Two independent donors give errors e₁ and e₂, and the mean of e₁e₂ is the squared error of
the prediction averaged over all donors.

For another loss L, the same extrapolation is 2 L(mean of the two predictions) minus the mean of
their two losses. Under squared error, that is e₁e₂ exactly.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.metric import Metric
from honestfit.data.target import Target
from honestfit.evaluate.t_intervals import standard_error, t_quantile
from honestfit.explain.collinearity import PredictorRegressions
from honestfit.features.layout import Layout
from honestfit.models.base import Model
from honestfit.results.explanation import Importance
from honestfit.results.scores import LossEstimate

Predictors = tuple[int, ...]
Predict = Callable[[Chunk], Floats]
# Some sets of predictors, and which of its two donors a row takes each set from.
Swap = tuple[Sequence[Predictors], int]

_ENTRIES_AT_ONCE = 2_000_000  # predictors × rows that are predicted at a time
_PAIR_ROWS = 250  # on which interactions are measured
_JITTER = 0.05  # shuffles the rows freely where the other predictors say little


@dataclass(frozen=True, eq=False)
class ConditionalPermutation:
    """Held-out rows, and for each set of predictors the two donors of each row."""

    layout: Layout
    rows: Chunk
    donors: dict[Predictors, Ints]  # each of shape (2, rows)
    y_mean: float

    @classmethod
    def of(
        cls,
        layout: Layout,
        rows: Chunk,
        regression: PredictorRegressions,
        sets: Iterable[Predictors],
        y_mean: float,
        draws: int,
        rng: np.random.Generator,
    ) -> "ConditionalPermutation":
        """Repeat the rows `draws` times, each time with other donors."""
        donors = {each: _donors(regression.expected(each), draws, rng) for each in sets}
        return cls(layout, Chunk.join([rows] * draws), donors, y_mean)

    def losses(
        self, held_out_predictions: Predict, metric: Metric, target: Target
    ) -> dict[Predictors, Importance]:
        """Return the R² lost without each set, largest first, and any other metric's rise."""
        swaps = [([each], donor) for each in self.donors for donor in (0, 1)]
        unchanged, swapped = self._predict(held_out_predictions, swaps, len(self.rows))
        y, found = self.rows.y, {}
        for each, both in zip(self.donors, swapped.reshape(-1, 2, len(y)), strict=True):
            lost = (y - both[0]) * (y - both[1]) - (y - unchanged) ** 2
            found[each] = self._importance(each, lost)
            if not metric.is_squared_error:
                added = self._loss_added(metric, target, np.vstack([unchanged, both]))
                found[each] = replace(found[each], loss_added=added)
        return ranked(found)

    def interactions(self, model: Model, leading: Sequence[int]) -> dict[Predictors, Importance]:
        """Return the variance of each pair's interaction, as a share of the target's.

        With predictors j and k swapped alone and together, the double difference f - fⱼ - fₖ + fⱼₖ
        holds only their interaction. Its mean square is four times that interaction's variance.
        """
        pairs = list(combinations(leading, 2))
        if not pairs:
            return {}
        subsets = [*combinations(leading, 1), *pairs]
        swaps = [([(j,) for j in each], 0) for each in subsets]
        unchanged, swapped = self._predict(model.predict, swaps, _PAIR_ROWS)
        at = dict(zip(subsets, swapped, strict=True))
        squares = {(j, k): (unchanged - at[j,] - at[k,] + at[j, k]) ** 2 / 4 for j, k in pairs}
        return {pair: self._importance(pair, each) for pair, each in squares.items()}

    def _predict(
        self, predict: Predict, swaps: Sequence[Swap], count: int
    ) -> tuple[Floats, Floats]:
        """Predict the first `count` rows as they are, and under each swap in shape (swaps, rows).

        A donor often has the row's own level or count, and such a row is not predicted again.
        """
        rows = self.rows.take(slice(count))
        needed = np.array(
            [np.ones(len(rows), dtype=bool), *(self._alters(swap, len(rows)) for swap in swaps)]
        )
        every: list[Swap] = [([], 0), *swaps]
        together = max(1, _ENTRIES_AT_ONCE // (len(rows) * len(self.layout.names)))
        predictions = np.empty(needed.shape)
        for first in range(0, len(every), together):
            some = slice(first, first + together)
            if needed[some].any():
                altered = list(map(self._permuted, every[some], needed[some]))
                predictions[some][needed[some]] = predict(Chunk.join(altered))
        return predictions[0], np.where(needed[1:], predictions[1:], predictions[0])

    def _alters(self, swap: Swap, count: int) -> Bools:
        """Mark those of the first `count` rows in which a swap changes any value."""
        sets, donor = swap
        altered = np.zeros(count, dtype=bool)
        for predictors in sets:
            for j in predictors:
                values = self.layout.values_of(self.rows, j)
                altered |= values[self.donors[predictors][donor, :count]] != values[:count]
        return altered

    def _permuted(self, swap: Swap, chosen: Bools) -> Chunk:
        """Return the chosen rows, with the values of each set taken from their donors."""
        sets, donor = swap
        positions = np.flatnonzero(chosen)
        result = self.rows.take(positions)
        for predictors in sets:
            donors = self.donors[predictors][donor, positions]
            for j in predictors:
                self.layout.values_of(result, j)[:] = self.layout.values_of(self.rows, j)[donors]
        return result

    def _importance(self, predictors: Predictors, losses: Floats) -> Importance:
        """Return the first rows' mean loss as a share of the variance, with its interval."""
        rows = self.rows.take(slice(len(losses)))
        names = tuple(self.layout.names[j] for j in predictors)
        return Importance(names, *_ratio_of_means(rows, losses, (rows.y - self.y_mean) ** 2))

    def _loss_added(self, metric: Metric, target: Target, predictions: Floats) -> LossEstimate:
        """Return the rise in a loss, from predictions as they were and with each of two donors."""
        truth = target.to_units(self.rows.y)
        before, first, second = metric.loss(truth, target.to_units(predictions))
        averaged = metric.loss(truth, target.to_units(predictions[1:].mean(axis=0)))
        rises = 2 * averaged - (first + second) / 2 - before
        base = float(np.average(before, weights=self.rows.w))
        ends = _ratio_of_means(self.rows, rises, np.ones(len(rises)))
        value, low, high = (metric.score(max(base + end, 0.0)) - metric.score(base) for end in ends)
        return LossEstimate(metric.name, value, low, high)


def _ratio_of_means(
    rows: Chunk, numerators: Floats, denominators: Floats
) -> tuple[float, float, float]:
    """Return the ratio of two weighted means over the rows, and the ends of its 95% t interval.

    The error of the ratio comes from the delta method. Rows of one unit are summed, since they are
    not independent of each other.
    """
    weights = rows.w / rows.w.sum()
    denominator = float(weights @ denominators) or 1.0
    ratio = float(weights @ numerators) / denominator
    units = np.unique(rows.unit, return_inverse=True)[1]
    sums = np.bincount(units, weights * (numerators - ratio * denominators) / denominator)
    margin = t_quantile(max(len(sums) - 1, 1)) * standard_error(np.asarray(sums, np.float64))
    return ratio, ratio - margin, ratio + margin


def ranked(found: dict[Predictors, Importance]) -> dict[Predictors, Importance]:
    """Return the same items, with the largest loss first."""
    return dict(sorted(found.items(), key=lambda item: -item[1].r2_lost))


def _donors(expected: Floats, draws: int, rng: np.random.Generator) -> Ints:
    """Return each row's two neighbours in the order of `expected`, in shape (2, draws × rows)."""
    order = np.argsort(expected + _JITTER * rng.normal(size=(draws, len(expected))), axis=1)
    place, last = np.argsort(order, axis=1), len(expected) - 1
    before = np.where(place == 0, min(2, last), place - 1)
    after = np.where(place == last, max(last - 2, 0), place + 1)
    return np.array([np.take_along_axis(order, side, axis=1).ravel() for side in (before, after)])
