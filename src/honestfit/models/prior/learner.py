"""The prior that shrinks interactions towards zero, in the form that suits the table's size."""

from collections.abc import Sequence
from dataclasses import dataclass

from honestfit.design.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.prior.kernel.learner import MAX_ROWS, KernelPrior, bytes_needed
from honestfit.splits.splits import Fold


def uses_kernel(rows: Rows) -> bool:
    return rows.small and rows.n <= MAX_ROWS and bytes_needed(rows) <= rows.memory


@dataclass(frozen=True)
class Prior:
    order: int = 4
    penalty: float | None = None
    kernel: bool | None = None  # fixed beforehand where folds differ in size, as under time

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if uses_kernel(rows) if self.kernel is None else self.kernel:
            return KernelPrior(self.order, self.penalty).fit(rows, folds)
        from honestfit.models.prior.columns.learner import ColumnPrior

        return ColumnPrior(self.order, self.penalty).fit(rows, folds)
