"""Which rungs to fit and by which route: a pure function of sizes and a budget."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from honestfit.features.interactions.kernel import symmetric_sums

DEFAULT_ORDER = 5
# Flops for one rung. Very tall tables get an allowance per row, so that the plan does not shrink
# as rows are added.
DEFAULT_FLOPS, DEFAULT_FLOPS_PER_ROW = 2e11, 1e6
REQUESTED_FLOPS, REQUESTED_FLOPS_PER_ROW = 2e13, 1e8
_QUICK_SHARE = 0.1

Route = Literal["columns", "kernel"]


@dataclass(frozen=True)
class RungPlan:
    order: int
    coefficients: int  # with the intercept
    route: Route | None  # None if it will not be fitted
    flops: float
    reason: str = ""


def rung_cost(
    rows: int, coefficients: int, predictors: int, order: int
) -> tuple[Route, float, float]:
    """Return the exact route for this shape, with its flops and its bytes."""
    if coefficients < rows:
        return (
            "columns",
            4.0 * rows * coefficients**2 + 40.0 * coefficients**3,
            120.0 * coefficients**2,
        )
    return "kernel", 6.0 * rows**3 + 20.0 * rows**2 * predictors * order, 90.0 * rows**2


def plan(
    rows: int,
    widths: list[int],
    *,
    order: int | None,
    memory: int,
    held: bool,
    refits: int = 1,
    quick: bool = False,
) -> list[RungPlan]:
    """Return one step for each rung, for predictors whose blocks have these widths.

    Without `order`, the list ends with the first rung that is over the budget, if there is one.
    `held` says whether the rows are few enough to keep in memory, as the kernel needs. With
    `quick`, the rungs above pairs get a smaller budget.
    """
    requested = order is not None
    highest = min(order or DEFAULT_ORDER, len(widths))
    usual = max(DEFAULT_FLOPS / refits, DEFAULT_FLOPS_PER_ROW * rows)
    most = max(REQUESTED_FLOPS, REQUESTED_FLOPS_PER_ROW * rows)
    steps = []
    for k, count in list(enumerate(accumulate(symmetric_sums(widths, highest))))[1:]:
        route, flops, size = rung_cost(rows, count, len(widths), k)
        shape, reason = f"{count:,} coefficients on {rows:,} rows", ""
        if flops > most or (route == "kernel" and not held):
            reason = f"{shape} are past the limit. Drop columns, or use fewer rows with --rows."
        elif size > memory:
            reason = f"{shape} need about {size / 1e6:,.0f} MB. Raise --memory, or drop columns."
        elif flops > usual * (_QUICK_SHARE if quick and k > 2 else 1) and not requested and k > 1:
            reason = f"{shape} would take long. Ask for them with --order {k}."
        steps.append(RungPlan(k, count, None if reason else route, flops, reason))
        if reason and not requested:
            break
    return steps
