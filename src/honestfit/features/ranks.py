"""A number's rank among the training rows, which is what smooth curves are drawn over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.state import State, StateDict

MAX_KNOTS = 256


def mid_ranks(values: Floats) -> tuple[Floats, Floats]:
    """Return the sorted distinct values, and the middle of each one's ranks, scaled to (0, 1)."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (np.cumsum(counts) - counts / 2) / counts.sum()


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
            distinct, middle = mid_ranks(seen if len(seen) else np.zeros(1))
            if len(distinct) > MAX_KNOTS:
                wanted = np.linspace(middle[0], middle[-1], MAX_KNOTS)
                kept = np.unique(np.searchsorted(middle, wanted).clip(max=len(middle) - 1))
                distinct, middle = distinct[kept], middle[kept]
            knots.append(distinct)
            ranks.append(middle)
        return cls(tuple(knots), tuple(ranks))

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
