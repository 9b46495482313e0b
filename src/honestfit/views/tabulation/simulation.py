"""Tables of simulated errors."""

from collections.abc import Sequence

from honestfit.results.simulation import SimulatedSize, SimulationResult
from honestfit.views.elements import Cell, Column, Table
from honestfit.views.tabulation import cells
from honestfit.views.wording.simulation import MEASURES

_SIZE = (Column("p"), Column("p/n"))
_INFINITE = Cell("infinite")


def theory(
    result: SimulationResult,
    measures: Sequence[str] = ("train_mse", "optimism", "new_mse"),
    errors: Sequence[str] = ("new_mse",),
    sizes: slice = slice(None),
) -> Table:
    """Tabulate least squares beside its formulas, with the Monte Carlo error of `errors`."""
    columns = list(_SIZE)
    for name in measures:
        titles = ("found", "s.e.", "theory") if name in errors else ("found", "theory")
        columns += [Column(title, MEASURES[name]) for title in titles]
    rows = []
    for size in result.sizes[sizes]:
        row = [cells.count(size.p), cells.ratio(size.p_over_n)]
        for name in measures:
            found, unbounded = size.unshrunk[name], _is_unbounded(result, size, name)
            row.append(_error(result, found.value))
            if name in errors:
                error = cells.amount(round(found.se, 12), result.noise)
                row.append(Cell("") if unbounded else error)
            if found.theory is None:
                row.append(_INFINITE if unbounded else Cell(""))
            else:
                row.append(_error(result, found.theory))
        rows.append(row)
    return Table(columns, rows)


def decomposition(result: SimulationResult) -> Table:
    """Tabulate bias², variance and the error on new rows, with and without shrinkage."""
    parts = ("bias2", "variance", "new_mse")
    columns = [*_SIZE, Column("own R²", "unshrunk")]
    columns += [Column(MEASURES[p], fit) for fit in ("unshrunk", "tuned ridge") for p in parts]
    rows = []
    for size in result.sizes:
        row = [cells.count(size.p), cells.ratio(size.p_over_n)]
        row.append(cells.r2(round(size.unshrunk.train_r2.value, 12)))
        for name in parts:
            cell = _error(result, size.unshrunk[name].value)
            row.append(_INFINITE if _is_unbounded(result, size, name) else cell)
        row += [_error(result, size.shrunk[name].value) for name in parts]
        rows.append(row)
    return Table(columns, rows)


def _is_unbounded(result: SimulationResult, size: SimulatedSize, name: str) -> bool:
    return name in ("variance", "new_mse") and result.is_unbounded(size)


def _error(result: SimulationResult, value: float) -> Cell:
    # An interpolating fit has an error of 0 but for rounding.
    if abs(value) < 0.005 * result.noise:
        return Cell("0", value)
    return cells.amount(value, result.noise)
