"""A number's rank among the training rows, which is what smooth curves are drawn over."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs

MAX_KNOTS = 256


@dataclass(frozen=True)
class Ranks:
    """Per numeric predictor: sorted distinct knots, and the mid-rank of each in (0, 1)."""

    knots: tuple[Floats, ...]
    ranks: tuple[Floats, ...]

    @classmethod
    def learn(cls, sample: Inputs) -> "Ranks":
        knots, ranks = [], []
        for values in sample.numbers:
            seen = values[~np.isnan(values)]
            distinct, counts = np.unique(seen if len(seen) else [0.0], return_counts=True)
            middle = (np.cumsum(counts) - counts / 2) / counts.sum()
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
