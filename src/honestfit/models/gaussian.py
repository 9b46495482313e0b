"""Rungs and ridge: one Gaussian fit, by whichever back end is exact for its shape."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.design import Design
from honestfit.design.rows import Rows
from honestfit.errors import InputError
from honestfit.frozen import frozen
from honestfit.models.base import Fit
from honestfit.models.column_system import ColumnSolution, ColumnSystem
from honestfit.models.kernel_system import (
    CholeskySolution,
    EigenSolution,
    KernelSystem,
    Weighted,
)
from honestfit.models.linear import ColumnModel, KernelModel
from honestfit.models.plan import plan
from honestfit.models.summaries import cell_grams, cell_grams_fit, total_gram
from honestfit.runtime.threads import map_list
from honestfit.solvers.criteria import maximise_evidence
from honestfit.solvers.kernel_eigen import decompose, has_full_rank
from honestfit.solvers.spectrum import EPSILON
from honestfit.splits.splits import Fold

WIDE_PENALTY = 0.001
# Relative errors of the kernel route: the most that is accepted, and the most that is not worth
# a decomposition of a small design.
_WORST_KERNEL_ERROR, _NEGLIGIBLE_ERROR = 1e-4, 1e-7
_CHEAP_DESIGN_FLOPS, _AFFORDABLE_DESIGN_FLOPS = 2e7, 2e10

_WORTH_LOADING_SCIPY = 900  # rows

System = ColumnSystem | KernelSystem
Solution = ColumnSolution | EigenSolution | CholeskySolution


class InaccurateError(InputError):
    """No route within the limits would give trustworthy digits."""


def unshrunk_penalty(coefficients: int, rows: int) -> float:
    return 0.0 if coefficients < rows else WIDE_PENALTY


@frozen
class Gaussian:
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
        if _key(design) not in rows.cache:
            rows.cache[_key(design)] = self._new_system(rows, design)
        system: System = rows.cache[_key(design)]
        return system

    def design(self, rows: Rows) -> Design:
        order = min(self.order, len(rows.encoding.layout.names))
        return Design(rows.encoding, order, gaps=self.gaps, clamp=self.clamp)

    def by_columns(self, rows: Rows) -> bool:
        """Or else by the kernel. A design that neither can fit is refused."""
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
        kernel = rows.cache.pop(("kernel", design.order), None)
        if kernel is None:
            kernel = design.kernel(rows.sample, rows.sample)
        elif design.gap_count:
            gaps = rows.encoding.gap_codes(rows.sample)
            kernel += gaps.T @ gaps
        return _wide_system(rows, design, kernel, self.penalty)


def _with_design(fit: Fit, design: Design, *, final: bool) -> ColumnModel | KernelModel:
    """Clamping changes nothing on the training rows, so systems are shared whatever it is."""
    assert isinstance(fit.model, ColumnModel | KernelModel)
    model = replace(fit.model, design=design)
    return model.to_keep() if final and isinstance(model, KernelModel) else model


def _key(design: Design) -> tuple[int, int]:
    return design.order, design.gap_count


def solve_rungs(
    rows: Rows, penalties: dict[int, float], *, share: bool
) -> dict[int, Solution | InaccurateError]:
    """Solve the rungs of these orders at their penalties, with one summary and one recurrence.

    With `share`, the decompositions are kept for the learners that follow.
    """
    designs = {order: Design(rows.encoding, order) for order in penalties}
    wide = [order for order, design in designs.items() if design.count + 1 >= rows.n]
    tall = {order: ColumnSystem(rows, designs[order]) for order in designs if order not in wide}
    if tall and tall[max(tall)].by_gram:
        # Folds will want the summary by cell, and on a streamed table that would be a second pass.
        widest = designs[max(tall)]
        by_cell = share and not rows.small and cell_grams_fit(rows, widest.count)
        (cell_grams if by_cell else total_gram)(rows, widest)
    kernels = np.empty(0)
    if wide:
        with np.errstate(over="ignore", invalid="ignore"):
            kernels = designs[max(wide)].kernels(rows.sample, rows.sample, min(wide))
    by_cholesky = not share and rows.splits.independent and bool(wide) and _cholesky_pays(rows)
    if by_cholesky:
        import honestfit.solvers.kernel_cholesky  # noqa: F401  (before BLAS threads are limited)

    def solve(order: int) -> Solution | InaccurateError:
        design, penalty = designs[order], penalties[order]
        system: System | None = tall.get(order)
        if system is None:
            kernel = kernels[order - min(wide)]
            if share and rows.encoding.has_gaps.any():
                rows.cache["kernel", order] = kernel.copy()  # ridge adds the gaps' columns to it
            if by_cholesky and (quick := _by_cholesky(rows, design, kernel, penalty)):
                return quick
            try:
                system = _wide_system(rows, design, kernel, penalty)
            except InaccurateError as error:
                return error
        if share:
            rows.cache[_key(design)] = system
        return system.solution

    # The dearest first, so that threads finish together.
    orders = sorted(designs, reverse=True)
    sizes = [min(rows.n, designs[order].count) for order in orders]
    parallel = rows.small and len(sizes) > 1 and sizes[1] > max(100, sizes[0] / 2)
    solved = map_list(solve, orders, "Solving rungs", parallel=parallel)
    return dict(sorted(zip(orders, solved, strict=True)))


def _cholesky_pays(rows: Rows) -> bool:
    """It is the faster way to the same answer, unless scipy must be imported for a small job."""
    return rows.n > (20 if "scipy.linalg" in sys.modules else _WORTH_LOADING_SCIPY)


def _by_cholesky(
    rows: Rows, design: Design, kernel: Floats, penalty: float
) -> CholeskySolution | None:
    from honestfit.solvers.kernel_cholesky import Tridiagonal, dual_and_slack

    rounding = EPSILON * kernel.diagonal().max() * rows.sample.w.max()
    if not rounding < 10 * _NEGLIGIBLE_ERROR * penalty:
        return None
    kernel = kernel.copy() if (rows.sample.w != 1).any() else kernel
    weighted = Weighted.of(rows, design, kernel)
    problem, scratch = (kernel, weighted.constant, weighted.y), np.empty_like(kernel)
    if not rows.y_sd or not (form := Tridiagonal.of(*problem, scratch)):
        return None
    evidence = maximise_evidence(form, rows.n - 1)
    needed = {penalty} if evidence.noise is None else {penalty, evidence.penalty}
    solved = {each: dual_and_slack(*problem, each, scratch) for each in needed}
    return CholeskySolution(weighted, evidence, solved)


def _wide_system(rows: Rows, design: Design, kernel: Floats, penalty: float | None) -> System:
    """The kernel where squaring the design leaves enough digits, and else the design itself."""
    if not np.isfinite(kernel).all() or kernel.diagonal().max() > 1e150:
        raise InaccurateError("Its products overflow. Standardise the columns, or lower --order.")
    weighted = Weighted.of(rows, design, kernel)
    flops = float(rows.n) ** 2 * design.count
    fits = flops < _AFFORDABLE_DESIGN_FLOPS and 64 * rows.n * design.count < rows.memory
    refine = weighted.correlate if fits and rows.encoding.standardize else None
    eigen = decompose(kernel, weighted.constant, weighted.y, refine)
    squares = eigen.rows.spectrum.squares
    smallest, largest = eigen.rows.spectrum.extent
    rank: int | None = len(squares) + 1
    singular = len(squares) + 1 < rows.n
    if singular and has_full_rank(kernel, weighted.constant):
        rank, smallest = rows.n, 0.0
    elif not eigen.rank_is_clear or (singular and not rows.encoding.standardize):
        rank, smallest = None, 0.0
    # A tuned penalty is about as large as a typical row's own kernel.
    floor = smallest + (np.median(kernel.diagonal()) * 1e-3 if penalty is None else penalty)
    rounding = EPSILON * max(kernel.diagonal().max(), largest / 10)
    if rounding > _WORST_KERNEL_ERROR * floor and not fits:
        raise InaccurateError(
            "Rounding would decide its answer, because a few rows have extreme products. Give a "
            "larger --penalty, or lower --order."
        )
    doubtful = rank is None or rounding > _NEGLIGIBLE_ERROR * floor
    cheap = fits and flops < _CHEAP_DESIGN_FLOPS
    if rounding > _WORST_KERNEL_ERROR * floor or (doubtful and cheap):
        return ColumnSystem(rows, design)
    return KernelSystem(rows, EigenSolution(weighted, eigen, rank))
