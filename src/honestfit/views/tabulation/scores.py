"""Tables of scored predictions."""

from honestfit.results.scores import ScoreResult
from honestfit.views.elements import Cell, Column, Table, label
from honestfit.views.tabulation import cells


def scores(result: ScoreResult) -> Table:
    """Tabulate each prediction's scores, with an interval for the one that ranks them."""
    leader = result[result.best]
    adjusted = any(each.adj_r2 is not None for each in result.scores.values())
    if leader.loss is None:
        ranking, others = "R²", ["adjusted R²", "RMSE", "MAE"] if adjusted else ["RMSE", "MAE"]
    else:
        ranking, others = leader.loss.metric.upper(), ["R²", "RMSE"]
    others.append("mean error")
    rows = []
    for name, each in result.scores.items():
        if each.loss and leader.loss:
            ends = each.loss.value, each.loss.low, each.loss.high
            value, low, high = (cells.amount(end, leader.loss.value) for end in ends)
        else:
            value, low, high = map(cells.r2, (each.r2, each.r2_low, each.r2_high))
        value = value._replace(best=each is leader and len(result.scores) > 1)
        by_title = {"R²": cells.r2(each.r2), "adjusted R²": cells.r2(each.adj_r2)}
        errors = {"RMSE": each.rmse, "MAE": each.mae, "mean error": each.mean_error}
        by_title |= {title: cells.amount(error, leader.rmse) for title, error in errors.items()}
        rows.append([Cell(name), value, low, high, *(by_title[title] for title in others)])
    return Table([label(), Column(ranking), *cells.interval_columns(), *map(Column, others)], rows)


def decomposition(result: ScoreResult) -> Table:
    """Tabulate the two routes to R²: down from cor², and from the sums of squares."""
    columns = [label(), Column("cor²"), Column("spread", "lost to"), Column("level", "lost to")]
    columns += [Column("R²"), Column("RSS"), Column("TSS")]
    rows = []
    for name, each in result.scores.items():
        row = [
            Cell(name),
            cells.r2(each.cor2),
            cells.r2_difference(each.scale_gap),
            cells.r2_difference(each.bias_gap),
        ]
        sums = (cells.amount(value, each.tss, 4) for value in (each.rss, each.tss))
        rows.append([*row, cells.r2(each.r2), *sums])
    return Table(columns, rows)


def differences(result: ScoreResult) -> Table:
    """Tabulate the paired difference of every two predictions."""
    loss = result[result.best].loss
    like = loss.value if loss else None
    rows = [
        [Cell(f"{each.name} against {each.against}"), *cells.difference(each, like)]
        for each in result.differences
    ]
    return Table([label(), *cells.difference_columns(loss)], rows)
