"""The prior that shrinks interactions towards zero, in the form that suits the table's size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.prior.columns.learner import ColumnPrior
from honestfit.models.prior.kernel.learner import KernelPrior, bytes_needed

# Past these sizes the column form is as accurate on average, and several times faster.
_KERNEL_ROWS, _ROWS_PER_PREDICTOR = (1_500, 3_000), 100


def uses_kernel(rows: Rows) -> bool:
    """Say whether the table is small enough for the kernel form."""
    most = np.clip(_ROWS_PER_PREDICTOR * len(rows.encoding.layout.names), *_KERNEL_ROWS)
    return rows.small and rows.n <= int(most) and bytes_needed(rows) <= rows.memory


@dataclass(frozen=True)
class Prior:
    """Fits the interaction prior with products of up to `order` predictors, in either form."""

    order: int = 4
    penalty: float | None = None
    kernel: bool | None = None  # fixed beforehand where folds differ in size, as under time

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if uses_kernel(rows) if self.kernel is None else self.kernel:
            return KernelPrior(self.order, self.penalty).fit(rows, folds)

        return ColumnPrior(self.order, self.penalty).fit(rows, folds)
