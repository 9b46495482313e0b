"""All the rungs of a ladder at once, from one summary of the rows and one recurrence."""

import numpy as np

from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.cross_products import cell_grams, cell_grams_fit, total_gram
from honestfit.models.linear.columns.system import ColumnSolution, ColumnSystem
from honestfit.models.linear.kernel.routes import (
    InaccurateError,
    System,
    by_cholesky,
    cholesky_pays,
    wide_system,
)
from honestfit.models.linear.kernel.system import (
    CholeskySolution,
    EigenSolution,
)
from honestfit.models.linear.ridge import KERNELS, SYSTEMS, system_key
from honestfit.runtime.threads import map_list

WIDE_PENALTY = 0.001
Solution = ColumnSolution | EigenSolution | CholeskySolution


def unshrunk_penalty(coefficients: int, rows: int) -> float:
    return 0.0 if coefficients < rows else WIDE_PENALTY


def solve_rungs(
    rows: Rows, penalties: dict[int, float], *, share: bool
) -> dict[int, Solution | InaccurateError]:
    """Solve the rungs of these orders at their penalties.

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
    # With gaps, ridge adds their indicators to the kernel, and so decomposes one of its own.
    needs_spectrum = share and not rows.encoding.has_gaps.any()
    directly = not needs_spectrum and rows.splits.independent and bool(wide) and cholesky_pays(rows)

    def solve(order: int) -> Solution | InaccurateError:
        design, penalty = designs[order], penalties[order]
        system: System | None = tall.get(order)
        if system is None:
            kernel = kernels[order - min(wide)]
            if share and rows.encoding.has_gaps.any():
                rows.shared[KERNELS][order] = kernel.copy()  # ridge adds gap indicators to it
            if directly and (quick := by_cholesky(rows, design, kernel, penalty)):
                return quick
            try:
                system = wide_system(rows, design, kernel, penalty)
            except InaccurateError as error:
                return error
        if share:
            rows.shared[SYSTEMS][system_key(design)] = system
        return system.solution

    # The dearest first, so that threads finish together.
    orders = sorted(designs, reverse=True)
    # A rung that is far larger than the others is better off with all the cores.
    sizes = [min(rows.n, designs[order].count) for order in orders]
    parallel = rows.small and len(sizes) > 1 and 2 * sizes[1] > sizes[0]
    solved = map_list(solve, orders, "Solving rungs", parallel=parallel)
    return dict(sorted(zip(orders, solved, strict=True)))
