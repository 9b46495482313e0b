"""How well some predictions did, summed by unit so that the sums merge and still give intervals."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.evaluate.moments import Moments

# Past this many units, several share a bucket. Sums of independent units are independent too,
# so intervals stay valid while the record stays small.
MAX_BUCKETS = 8192


@dataclass(frozen=True, eq=False)
class Record:
    """The moments of several predictions, and their squared errors in each bucket of units."""

    moments: Moments
    centre: float
    # Per bucket: weight, Σw(y - centre), Σw(y - centre)², then each prediction's Σwe².
    sums: Floats

    @classmethod
    def of(
        cls,
        y: Floats,
        w: Floats | None,
        errors: Floats,
        unit: Ints | None,
        buckets: int,
        centre: float,
        scratch: Floats | None = None,
    ) -> "Record":
        """Summarise `errors` of shape (predictions, rows), as `Moments.of` does and also by bucket.

        A `unit` of None means independent rows. `centre` is any value near the mean of y, which
        keeps the sums accurate.
        """
        moments = Moments.of(y, w, errors, scratch)
        sums = np.empty((3 + len(errors), buckets))
        if not buckets:
            return cls(moments, centre, sums)
        bucket = None if unit is None else unit % buckets
        offsets = np.subtract(y, centre, out=None if scratch is None else scratch[0])
        weights = () if w is None else (w,)
        products = [(), (offsets,), (offsets, offsets), *((each, each) for each in errors)]
        for out, factors in zip(sums, products, strict=True):
            _sum_by_bucket(out, (*weights, *factors), bucket, len(y))
        return cls(moments, centre, sums)

    def merge(self, later: "Record") -> "Record":
        return Record(self.moments.merge(later.moments), self.centre, self.sums + later.sums)

    @property
    def filled(self) -> Bools:
        """Which buckets have rows. These are the units of the intervals."""
        return np.asarray(self.sums[0] > 0)

    @cached_property
    def _filled(self) -> Floats:
        return self.sums[:, self.filled]

    @property
    def units(self) -> int:
        return int(self._filled.shape[1])

    @property
    def losses(self) -> Floats:
        """The squared errors, of shape (predictions, units)."""
        return self._filled[3:]

    @cached_property
    def totals(self) -> Floats:
        """Each unit's part of the total sum of squares."""
        weight, first, second = self._filled[:3]
        shift = self.moments.mean - self.centre
        return np.asarray(second - shift * (2 * first - shift * weight))

    @property
    def population_tss(self) -> float:
        """TSS about the true mean: n/(n - 1) times the sample's when rows are independent."""
        weight, first = self._filled[:2]
        offsets = first - (self.moments.mean - self.centre) * weight
        correction = offsets @ offsets / self.moments.weight * self.units / (self.units - 1)
        return self.moments.tss + float(correction)


def _sum_by_bucket(
    out: Floats, factors: tuple[Floats, ...], bucket: Ints | None, rows: int
) -> None:
    """Sum the factors' product in each bucket. Without `bucket`, rows take the buckets in turn."""
    if bucket is not None:
        out[:] = np.bincount(bucket, reduce(np.multiply, factors) if factors else None, len(out))
        return
    rounds, extra = divmod(rows, len(out))
    if factors:
        layers = (factor[: rows - extra].reshape(rounds, len(out)) for factor in factors)
        np.einsum(",".join(["ib"] * len(factors)) + "->b", *layers, out=out)
    else:
        out[:] = rounds
    if extra:
        out[:extra] += math.prod(factor[-extra:] for factor in factors)
