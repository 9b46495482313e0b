"""Held-out errors, summed so that they merge and still give intervals."""

from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.evaluate.moments import Moments
from honestfit.frozen import frozen

# Past this many units, several share a bucket. Sums of independent units are independent too,
# so intervals stay valid while the record stays small.
MAX_BUCKETS = 8192


@frozen
class Record:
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
    ) -> "Record":
        """`unit` None means independent rows. `centre` is any value near the mean of y."""
        moments = Moments.of(y, w, errors)
        sums = np.empty((3 + len(errors), buckets))
        if not buckets:
            return cls(moments, centre, sums)
        if unit is None and w is None and len(y) % buckets == 0:
            layers = (y - centre).reshape(-1, buckets)
            sums[0], sums[1] = len(layers), layers.sum(axis=0)
            np.einsum("ib,ib->b", layers, layers, out=sums[2])
            stacks = errors.reshape(len(errors), -1, buckets)
            np.einsum("jib,jib->jb", stacks, stacks, out=sums[3:])
            return cls(moments, centre, sums)
        bucket = (np.arange(len(y)) if unit is None else unit) % buckets
        sums[0], offsets = np.bincount(bucket, w, buckets), y - centre
        for out, values in zip(sums[1:], (offsets, offsets**2, *errors**2), strict=True):
            out[:] = np.bincount(bucket, values if w is None else w * values, buckets)
        return cls(moments, centre, sums)

    def merge(self, later: "Record") -> "Record":
        return Record(self.moments.merge(later.moments), self.centre, self.sums + later.sums)

    @cached_property
    def _filled(self) -> Floats:
        return self.sums if self.sums[0].all() else self.sums[:, self.sums[0] > 0]

    @property
    def units(self) -> int:
        return int(self._filled.shape[1])

    @property
    def losses(self) -> Floats:
        """Shape (predictions, units): squared error."""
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
