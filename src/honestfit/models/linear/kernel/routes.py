"""Which route gives trustworthy digits for a design with at least as many columns as rows."""

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.linear.columns.system import ColumnSystem
from honestfit.models.linear.criteria import maximise_evidence
from honestfit.models.linear.kernel.cholesky import (
    Tridiagonal,
    dual_and_precision,
    suits_single_precision,
)
from honestfit.models.linear.kernel.eigen import decompose, has_full_rank
from honestfit.models.linear.kernel.system import (
    CholeskySolution,
    EigenSolution,
    KernelSystem,
    Weighted,
)
from honestfit.models.linear.spectrum import EPSILON

# Relative errors of the kernel route: the most that is accepted, and the most that is not worth
# a decomposition of a small design.
_WORST_KERNEL_ERROR, _NEGLIGIBLE_ERROR = 1e-4, 1e-7
_CHEAP_DESIGN_FLOPS, _AFFORDABLE_DESIGN_FLOPS = 2e7, 2e10

_WORTH_CHOLESKY, _WORTH_SINGLE_PRECISION = 900, 1000  # rows

System = ColumnSystem | KernelSystem


class InaccurateError(InputError):
    """No route within the limits would give trustworthy digits."""


def cholesky_pays(rows: Rows) -> bool:
    """Say whether the eigenvectors would take long enough for a second route to matter."""
    return rows.n > _WORTH_CHOLESKY


def by_cholesky(
    rows: Rows, design: Design, kernel: Floats, penalty: float
) -> CholeskySolution | None:
    """Solve the rung by Cholesky factors, or return None where they cannot be trusted."""
    rounding = EPSILON * kernel.diagonal().max() * rows.sample.w.max()
    if not rows.y_sd or not rounding < 10 * _NEGLIGIBLE_ERROR * penalty:
        return None
    kernel = kernel.copy() if (rows.sample.w != 1).any() else kernel
    weighted = Weighted.of(rows, design, kernel)
    problem, scratch = (kernel, weighted.constant, weighted.y), np.empty_like(kernel)
    solved: dict[float, tuple[Floats, Floats]] = {}
    dtype: type = np.float64
    if rows.n >= _WORTH_SINGLE_PRECISION:
        # The rung's own fit is always in double precision; its evidence and WAIC need not be.
        solved[penalty] = dual_and_precision(*problem, penalty, scratch, dtype)
        dtype = np.float32 if suits_single_precision(kernel, solved[penalty][1], penalty) else dtype
    if not (form := Tridiagonal.of(*problem, scratch, dtype)):
        return None
    evidence = maximise_evidence(form, rows.n - 1)
    needed = {penalty} if evidence.noise is None else {penalty, evidence.penalty}
    for each in needed - solved.keys():
        solved[each] = dual_and_precision(*problem, each, scratch, dtype)
    return CholeskySolution(weighted, evidence, solved)


def wide_system(rows: Rows, design: Design, kernel: Floats, penalty: float | None) -> System:
    """Decompose the kernel if it leaves enough digits, and otherwise the design itself."""
    if not np.isfinite(kernel).all() or kernel.diagonal().max() > 1e150:
        raise InaccurateError("Its products overflow. Standardise the columns, or lower --order.")
    weighted = Weighted.of(rows, design, kernel)
    flops = float(rows.n) ** 2 * design.count
    fits = flops < _AFFORDABLE_DESIGN_FLOPS and 64 * rows.n * design.count < rows.memory
    refine = weighted.correlate if fits and rows.encoding.standardize else None
    eigen = decompose(kernel, weighted.constant, weighted.y, refine)
    eigenvalues = eigen.rows.spectrum.eigenvalues
    smallest, largest = eigen.rows.spectrum.extent
    rank: int | None = len(eigenvalues) + 1
    singular = len(eigenvalues) + 1 < rows.n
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
