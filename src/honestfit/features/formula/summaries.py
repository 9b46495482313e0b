"""Exact summaries of an expression over the training rows, whether they are held or streamed.

They ignore the rows' weights, as the functions of an R formula do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.data.chunk import Chunk
from honestfit.errors import InputError
from honestfit.features.formula.expressions import Evaluator
from honestfit.features.formula.syntax import Node
from honestfit.features.formula.variables import orthonormal_polynomials
from honestfit.features.moments import ColumnMoments
from honestfit.features.rows import Rows
from honestfit.features.survey import MAX_LEVELS

_BINS = 4096  # each pass of the search for a quantile narrows its range by this factor


@dataclass(frozen=True, eq=False)
class Summaries:
    """The summaries of one expression. Each takes one pass over the rows, or a few."""

    rows: Rows
    expression: Node
    label: str

    @property
    def _read(self) -> Callable[[Chunk], Floats]:
        """The expression as a function of a chunk. It holds no rows, so a worker can take it."""
        encoding, expression, label = self.rows.encoding, self.expression, self.label
        return lambda chunk: Evaluator(encoding, chunk).values(expression, label)

    @cached_property
    def moments(self) -> ColumnMoments:
        read = self._read
        return self.rows.reduce(
            lambda chunk: ColumnMoments.of(read(chunk)[None], np.ones(len(chunk))),
            ColumnMoments.merge,
            "Summarising a term",
        )

    def distinct(self) -> Floats:
        """Return the distinct values, rising."""
        read = self._read
        values = self.rows.reduce(
            lambda chunk: np.unique(read(chunk))[: MAX_LEVELS + 1],
            lambda a, b: np.union1d(a, b)[: MAX_LEVELS + 1],
            "Counting levels",
        )
        if len(values) > MAX_LEVELS:
            raise InputError(f"{self.label} has more than {MAX_LEVELS:,} levels. Use the number.")
        return values

    def quantiles(self, shares: Floats) -> Floats:
        """Return R's default quantiles, which interpolate between two order statistics."""
        places = shares * (self.rows.n - 1)
        ranks = np.append(np.floor(places), np.ceil(places))
        below, above = np.split(self._order_statistics(ranks), 2)
        return np.asarray(below + (places - np.floor(places)) * (above - below))

    def _order_statistics(self, ranks: Floats) -> Floats:
        """Return the values of these 0-based ranks, in memory that does not grow with the rows.

        Each pass counts the values in fine bins of each rank's range, and then narrows that range
        to the lowest and highest value of the bin that holds the rank.
        """
        read = self._read
        low, high = (np.full(len(ranks), end[0]) for end in (self.moments.low, self.moments.high))
        while (low < high).any():
            starts = np.append(np.linspace(low, high, _BINS), np.nextafter(high, np.inf))
            edges = np.unique(np.append(starts, [-np.inf, np.inf]))
            counts, lowest, highest = self.rows.reduce(
                lambda chunk, edges=edges: _binned(read(chunk), edges),  # type: ignore[misc]
                lambda a, b: (a[0] + b[0], np.minimum(a[1], b[1]), np.maximum(a[2], b[2])),
                "Finding quantiles",
            )
            holding = np.searchsorted(np.cumsum(counts), ranks, side="right")
            low, high = lowest[holding], highest[holding]
        return low

    def recurrence(self, degree: int) -> Floats:
        """Return the centres and norms of `Polynomial`'s recurrence, by the Stieltjes procedure."""
        read, origin = self._read, float(self.moments.mean[0])
        centres, norms = np.full(degree + 1, origin), np.ones(degree + 1)
        norms[0] = np.sqrt(self.rows.n)
        for k in range(1, degree + 1):

            def sums(chunk: Chunk, k: int = k) -> Floats:
                x = read(chunk)
                squares = orthonormal_polynomials(x, centres, norms[: k + 1])[-1] ** 2
                return np.array([squares.sum(), (x - origin) @ squares])

            size, moment = self.rows.reduce(sums, add_into, "Making polynomials")
            # Past the number of distinct values, a polynomial is 0 on every row but for rounding.
            if not np.sqrt(size) > 1e-8 * self.moments.sd[0] > 0:
                raise InputError(
                    f"{self.label} needs more distinct values than its degree. Lower it."
                )
            centres[k], norms[k] = origin + moment / size, np.sqrt(size)
        return np.array([centres, norms])


def _binned(values: Floats, edges: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the count, the lowest and the highest of the values from each edge to the next."""
    ordered = np.sort(values)
    cuts = np.searchsorted(ordered, edges)
    counts = np.diff(cuts).astype(np.float64)
    lowest = np.where(counts > 0, ordered.take(cuts[:-1], mode="clip"), np.inf)
    highest = np.where(counts > 0, ordered.take(cuts[1:] - 1, mode="clip"), -np.inf)
    return counts, lowest, highest
