"""A number's rank among the training rows, which is what smooth curves are drawn over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.state import State, StateDict

_MOST_KNOTS = 256
_FEWEST_ROWS_PER_KNOT = 3


def mid_ranks(values: Floats) -> tuple[Floats, Floats]:
    """Return the sorted distinct values, and the middle of each one's ranks, scaled to (0, 1)."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (np.cumsum(counts) - counts / 2) / counts.sum()


def _averaged_knots(values: Floats) -> tuple[Floats, Floats]:
    """Return knots and their mid-ranks, for a bounded number of runs of sorted values.

    Apart from the two ends of the range, a knot is a value that several rows share, or the mean of
    several rows' values. A saved model therefore holds no single row's value.
    """
    distinct, ranks = mid_ranks(values)
    if len(distinct) <= 2:
        return distinct, ranks
    counts = np.unique(values, return_counts=True)[1][1:-1]  # the two ends are knots of their own
    size = max(_FEWEST_ROWS_PER_KNOT, len(values) / (_MOST_KNOTS - 2))
    # Runs are counted from the median outwards, so that a change of sign changes nothing.
    from_median = ((ranks[1:-1] - 0.5) * len(values) / size).round(6).round()
    # A common value is a run by itself, so one run starts at it and another just after it.
    common = counts >= (size if len(distinct) > _MOST_KNOTS else _FEWEST_ROWS_PER_KNOT)
    starts = (np.diff(from_median, prepend=np.inf) != 0) | common | np.roll(common, 1)
    run = np.cumsum(starts) - 1
    totals = np.bincount(run, counts)

    def means_of_runs(each: Floats) -> Floats:
        means = np.bincount(run, counts * each[1:-1]) / totals
        return np.concatenate([each[:1], means[totals >= 2], each[-1:]])

    knots, first = np.unique(means_of_runs(distinct).clip(*distinct[[0, -1]]), return_index=True)
    return knots, means_of_runs(ranks)[first]


@dataclass(frozen=True, eq=False)
class Ranks:
    """The empirical distribution function of each number, as sorted knots and their mid-ranks."""

    knots: tuple[Floats, ...]
    ranks: tuple[Floats, ...]

    @classmethod
    def learn(cls, sample: Inputs) -> "Ranks":
        knots, ranks = [], []
        for values in sample.numbers:
            seen = values[~np.isnan(values)]
            own_knots, own_ranks = _averaged_knots(seen if len(seen) else np.zeros(1))
            knots.append(own_knots)
            ranks.append(own_ranks)
        return cls(tuple(knots), tuple(ranks))

    @classmethod
    def of_ranges(cls, sample: Inputs) -> "Ranks":
        """Return ranks whose only knots are the ends of each range, for a model without curves."""
        ends = np.nan_to_num([np.fmin.reduce(sample.numbers, 1), np.fmax.reduce(sample.numbers, 1)])
        knots = tuple(own if own[0] < own[1] else own[:1] for own in ends.T)
        return cls(knots, tuple(np.array([0.25, 0.75])[: len(own)] for own in knots))

    def of(self, inputs: Inputs) -> Floats:
        """Interpolate ranks of shape (numeric predictors, rows). A gap stays NaN."""
        result = np.empty_like(inputs.numbers, order="C")
        for j, values in enumerate(inputs.numbers):
            result[j] = np.interp(values, self.knots[j], self.ranks[j])
        return result

    def state(self) -> list[StateDict]:
        pairs = zip(self.knots, self.ranks, strict=True)
        return [{"knots": knots, "ranks": ranks} for knots, ranks in pairs]

    @classmethod
    def from_state(cls, parts: Sequence[State]) -> "Ranks":
        knots = tuple(part.floats("knots", None) for part in parts)
        pairs = zip(parts, knots, strict=True)
        return cls(knots, tuple(part.floats("ranks", len(own)) for part, own in pairs))
