"""Single terms of a design: their names, their columns, and sums over all of them at once.

A term is a row of indices into the design's `basis`, and its column is their product.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.interactions.design import Design
from honestfit.features.interactions.terms import factor_names, gap_names

_ONES = -1  # pads a term of lower order
_VECTORS_AT_ONCE = 32


def basis(design: Design, inputs: Inputs) -> Floats:
    """Return gap indicators, main effects, the factors of products and ones, in shape (width,
    rows).
    """
    ones = np.ones((1, len(inputs)))
    if not design.count:
        return ones
    gaps = design.encoding.gap_codes(inputs)[: design.gap_count]
    return np.concatenate([gaps, *design.codes(inputs), ones])


def multiply(base: Floats, terms: Ints, out: Floats | None = None) -> Floats:
    """Return the columns of these terms, in shape (terms, rows)."""
    out = np.empty((len(terms), base.shape[1])) if out is None else out
    step = max(1, 32_768 // max(base.shape[1], 1))  # keeps the temporaries in cache
    for start in range(0, len(terms), step):
        block, part = terms[start : start + step], out[start : start + step]
        base.take(block[:, 0], axis=0, out=part, mode="wrap")
        for factors in block.T[1:]:
            if factors.max() != _ONES:
                part *= base[factors]
    return out


@dataclass(frozen=True, eq=False)
class TermTable:
    """All terms of a design that has every level as a column, in the design's order."""

    design: Design

    @cached_property
    def _width(self) -> int:
        return self.design.blocks[-1].stop if self.design.count else 0

    @cached_property
    def _steps(self) -> list[tuple[int, slice, slice]]:
        return self.design.products if self.design.count else []

    @cached_property
    def lower_count(self) -> int:
        """Return how many terms are extended by another factor."""
        return max([self._width, *(lower.stop for _, lower, _ in self._steps)])

    @cached_property
    def terms(self) -> Ints:
        """Return every term's indices into the basis, in shape (count, order)."""
        gaps, width = self.design.gap_count, self._width
        table = np.full((self.design.count, max(self.design.order, 1)), _ONES)
        products = table[gaps:]
        products[:width, 0] = gaps + width + np.arange(width)
        for factor, lower, place in self._steps:
            products[place, 0] = gaps + width + factor
            products[place, 1:] = products[lower, :-1]
        table[: gaps + width, 0] = np.arange(gaps + width)
        return table

    def correlate(self, base: Floats, vectors: Floats) -> Floats:
        """Return every column's dot product with each of `vectors`, in shape (vectors, count).

        A term's first factor is moved onto the vectors, so the highest order is never built.
        """
        gaps, width = self.design.gap_count, self._width
        sums = np.empty((self.design.count, len(vectors)))
        sums[: gaps + width] = base[: gaps + width] @ vectors.T
        columns = np.empty((self.lower_count, base.shape[1]))
        columns[:width] = base[gaps + width : -1]
        # Factors go in groups, because a product with few vectors waits on memory.
        size = max(1, _VECTORS_AT_ONCE // len(vectors))
        for stop, run in groupby(self._steps, key=lambda step: step[1].stop):
            steps = list(run)
            for group in (steps[start : start + size] for start in range(0, len(steps), size)):
                scaled = columns[[factor for factor, _, _ in group], None] * vectors
                block = columns[group[0][1].start : stop] @ scaled.reshape(-1, base.shape[1]).T
                block = block.reshape(len(block), len(group), -1)
                for k, (factor, lower, place) in enumerate(group):
                    sums[gaps:][place] = block[lower.start - stop :, k]
                    if place.start < len(columns):
                        np.multiply(columns[lower], columns[factor], out=columns[place])
        return sums.T

    @cached_property
    def _basis_names(self) -> list[str]:
        return gap_names(self.design) + 2 * factor_names(self.design.encoding.layout)

    def names(self, terms: Ints) -> list[str]:
        """Name the terms as R would: `age:regionnorth`."""
        names = self._basis_names
        return [":".join(names[k] for k in row if k != _ONES) for row in self.terms[terms].tolist()]
