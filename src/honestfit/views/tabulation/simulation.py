"""Tables of simulated errors."""

from collections.abc import Sequence

from honestfit.results.simulation import Measured, SimulationResult
from honestfit.views.blocks import Cell, Column, Table
from honestfit.views.tabulation import cells
from honestfit.views.wording.simulation import MEASURES, measure

_SIZE = (Column("p"), Column("p/n"))


def theory(
    result: SimulationResult,
    measures: Sequence[str] = ("train_mse", "optimism", "new_mse"),
    errors: Sequence[str] = ("new_mse",),
) -> Table:
    """Least squares beside the formulas, with Monte Carlo errors for some of the measures."""
    columns = list(_SIZE)
    for name in measures:
        titles = ("found", "s.e.", "theory") if name in errors else ("found", "theory")
        columns += [Column(title, MEASURES[name]) for title in titles]
    rows = []
    for size in result.sizes:
        row = [cells.count(size.p), cells.ratio(size.p_over_n)]
        for name in measures:
            found = measure(size.unshrunk, name)
            row.append(_error(result, found.value))
            row += [cells.amount(round(found.se, 12), result.noise)] if name in errors else []
            row.append(Cell("") if found.theory is None else _error(result, found.theory))
        rows.append(row)
    return Table(columns, rows)


def decomposition(result: SimulationResult) -> Table:
    parts = ("bias2", "variance", "new_mse")
    columns = [*_SIZE, Column("own R²", "unshrunk")]
    columns += [Column(MEASURES[p], fit) for fit in ("unshrunk", "tuned ridge") for p in parts]
    rows = []
    for size in result.sizes:
        found: list[Measured] = [measure(f, p) for f in (size.unshrunk, size.shrunk) for p in parts]
        row = [cells.count(size.p), cells.ratio(size.p_over_n)]
        row.append(cells.r2(size.unshrunk.train_r2.value))
        rows.append([*row, *(_error(result, each.value) for each in found)])
    return Table(columns, rows)


def _error(result: SimulationResult, value: float) -> Cell:
    # An interpolating fit, or an unbiased one, is 0 but for rounding and chance.
    return (
        Cell("0", value) if abs(value) < 0.005 * result.noise else cells.amount(value, result.noise)
    )
