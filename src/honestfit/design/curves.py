"""A number's rank among the training rows, which is what smooth curves are drawn over."""

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs
from honestfit.frozen import frozen

MAX_KNOTS = 256


def mid_ranks(values: Floats) -> tuple[Floats, Floats]:
    """The sorted distinct values, and the middle of each one's ranks, in (0, 1)."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (np.cumsum(counts) - counts / 2) / counts.sum()


@frozen
class Ranks:
    """Per numeric predictor: sorted distinct knots, and the mid-rank of each in (0, 1)."""

    knots: tuple[Floats, ...]
    ranks: tuple[Floats, ...]

    @classmethod
    def learn(cls, sample: Inputs) -> "Ranks":
        knots, ranks = [], []
        for values in sample.numbers:
            seen = values[~np.isnan(values)]
            distinct, middle = mid_ranks(seen if len(seen) else np.zeros(1))
            if len(distinct) > MAX_KNOTS:
                wanted = np.linspace(middle[0], middle[-1], MAX_KNOTS)
                kept = np.unique(np.searchsorted(middle, wanted).clip(max=len(middle) - 1))
                distinct, middle = distinct[kept], middle[kept]
            knots.append(distinct)
            ranks.append(middle)
        return cls(tuple(knots), tuple(ranks))

    def of(self, inputs: Inputs) -> Floats:
        """Shape (numeric predictors, rows). Flat outside the training range; a gap stays NaN."""
        result = np.empty_like(inputs.numbers, order="C")
        for j, values in enumerate(inputs.numbers):
            result[j] = np.interp(values, self.knots[j], self.ranks[j])
        return result
