"""Least squares and ridge regression on a rung, through its columns or its kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit
from honestfit.models.linear.columns.system import ColumnSystem
from honestfit.models.linear.kernel.routes import System, wide_system
from honestfit.models.linear.model import ColumnModel, KernelModel
from honestfit.models.linear.plan import plan

SYSTEMS: Shared[tuple[int, int], System] = Shared("solved designs, by order and gap indicators")
KERNELS: Shared[int, Floats] = Shared("kernels without gap indicators, by order")


@dataclass(frozen=True)
class Ridge:
    """Ridge on the terms of a rung. A `penalty` of None is tuned, and 0 is least squares."""

    order: int
    penalty: float | None = None
    gaps: bool = False
    clamp: bool = False

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        design = self.design(rows)
        fits = self.system(rows).fit(folds, self.penalty)
        return [
            replace(fit, model=_with_design(fit, design, final=not fold.test))
            for fit, fold in zip(fits, folds, strict=True)
        ]

    def system(self, rows: Rows) -> System:
        design = self.design(rows)
        systems = rows.shared[SYSTEMS]
        if system_key(design) not in systems:
            systems[system_key(design)] = self._new_system(rows, design)
        return systems[system_key(design)]

    def design(self, rows: Rows) -> Design:
        order = min(self.order, len(rows.encoding.layout.names))
        return Design(rows.encoding, order, gaps=self.gaps, clamp=self.clamp)

    def by_columns(self, rows: Rows) -> bool:
        """Say whether to fit through the columns or the kernel.

        Refuse a design that neither can fit.
        """
        if not self.order:
            return True
        widths = rows.encoding.widths()
        step = plan(rows.n, widths, order=self.order, memory=rows.memory, held=rows.small)[-1]
        if step.route is None:
            raise InputError(f"Order {self.order} cannot be fitted: {step.reason}")
        return step.route == "columns"

    def _new_system(self, rows: Rows, design: Design) -> System:
        if self.by_columns(rows):
            return ColumnSystem(rows, design)
        kernel = rows.shared[KERNELS].pop(design.order, None)
        if kernel is None:
            kernel = design.kernel(rows.sample, rows.sample)
        elif design.gap_count:
            gaps = rows.encoding.gap_codes(rows.sample)
            kernel += gaps.T @ gaps
        return wide_system(rows, design, kernel, self.penalty)


def _with_design(fit: Fit, design: Design, *, final: bool) -> ColumnModel | KernelModel:
    """Give a shared fit this design. Clamping changes nothing on the training rows."""
    assert isinstance(fit.model, ColumnModel | KernelModel)
    model = replace(fit.model, design=design)
    return model.to_keep() if final and isinstance(model, KernelModel) else model


def system_key(design: Design) -> tuple[int, int]:
    return design.order, design.gap_count
