"""One fold's training rows as the kernel form takes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.prior.kernel.basis import Drift, KernelBasis
from honestfit.models.prior.kernel.groups import between_units, in_stretches
from honestfit.models.prior.policy import distinct_training_rows


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Distinct rows, with the basis of their main effects and their random effects."""

    chunk: Chunk
    basis: KernelBasis
    units: Ints | None  # each unit has a random effect; None if the rows are independent
    drift: Drift | None
    timed: bool

    @classmethod
    def of(cls, rows: Rows, fold: Fold) -> "TrainingRows":
        index, merged_weights = distinct_training_rows(rows, fold.train)
        chunk = replace(rows.sample.take(index), w=merged_weights)
        if rows.splits.serial:
            chunk = in_stretches(chunk)
        elif rows.splits.scheme == "groups":
            chunk = between_units(chunk)
        timed = rows.splits.scheme == "time"
        shares_units = not rows.splits.independent and len(np.unique(chunk.unit)) < len(chunk)
        units = chunk.unit if timed or shares_units or rows.splits.serial else None
        basis = KernelBasis.learn(rows.encoding, chunk.inputs())
        return cls(chunk, basis, units, _drift(rows), timed)

    @property
    def can_be_fitted(self) -> bool:
        """Whether there are enough rows, and both the target and some predictor vary."""
        return len(self.chunk) >= 3 and bool(np.ptp(self.chunk.y)) and bool(self.basis.varying)

    @cached_property
    def w(self) -> Floats:
        """The weights, with a mean of 1."""
        return np.asarray(np.maximum(self.chunk.w / self.chunk.w.mean(), 1e-12))

    @cached_property
    def centre(self) -> float:
        return float(np.average(self.chunk.y, weights=self.w))

    @cached_property
    def spread(self) -> float:
        return float(np.sqrt(np.average((self.chunk.y - self.centre) ** 2, weights=self.w)))

    @cached_property
    def y(self) -> Floats:
        """The standardised target."""
        return (self.chunk.y - self.centre) / self.spread


def _drift(rows: Rows) -> Drift | None:
    """Say at what level of a random walk over time the model predicts.

    Carrying the latest level forward is predicting from time, so it needs time as a predictor.
    """
    if rows.splits.serial:
        return "average"
    if (time := rows.stream.reader.roles.time) is None:
        return None
    return "latest" if time in rows.encoding.layout.names else "average"
