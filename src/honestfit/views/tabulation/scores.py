"""Tables of scored predictions."""

from honestfit.results.scores import ScoreResult
from honestfit.views.blocks import Cell, Column, Table, label
from honestfit.views.tabulation import cells, losses
from honestfit.views.wording.scores import best


def scores(result: ScoreResult) -> Table:
    if result[best(result)].loss is not None:
        return losses.scores(result)
    adjusted = any(each.adj_r2 is not None for each in result.scores.values())
    columns = [label(), Column("R²"), *cells.interval_columns()]
    columns += [Column("adjusted R²")] if adjusted else []
    columns += [Column("RMSE"), Column("MAE"), Column("mean error")]
    leader = best(result)
    rows = []
    for name, each in result.scores.items():
        row = [Cell(name), cells.r2(each.r2, name == leader and len(result.scores) > 1)]
        row += [cells.r2(each.r2_low), cells.r2(each.r2_high)]
        row += [cells.r2(each.adj_r2)] if adjusted else []
        errors = (each.rmse, each.mae, each.mean_error)
        rows.append([*row, *(cells.amount(value, result[leader].rmse) for value in errors)])
    return Table(columns, rows)


def anatomy(result: ScoreResult) -> Table:
    """Tabulate the two routes to R²: down from cor², and from the sums of squares."""
    columns = [label(), Column("cor²"), Column("spread", "lost to"), Column("level", "lost to")]
    columns += [Column("R²"), Column("RSS"), Column("TSS")]
    rows = []
    for name, each in result.scores.items():
        row = [Cell(name), cells.r2(each.cor2), cells.gap(each.scale_gap), cells.gap(each.bias_gap)]
        sums = (cells.amount(value, each.tss, 4) for value in (each.rss, each.tss))
        rows.append([*row, cells.r2(each.r2), *sums])
    return Table(columns, rows)


def differences(result: ScoreResult) -> Table:
    if result[best(result)].loss is not None:
        return losses.differences(result)
    rows = [
        [Cell(f"{d.name} against {d.against}"), *cells.difference(d)] for d in result.differences
    ]
    return Table([label(), *cells.difference_columns("R² gain")], rows)
