"""The tables of candidates and of scored predictions, under --metric mae or rmsle."""

from collections.abc import Sequence

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.scores import Difference, ScoreResult
from honestfit.views.blocks import Cell, Column, Table, label
from honestfit.views.tabulation import cells
from honestfit.views.wording import audit, names
from honestfit.views.wording.scores import best


def candidates(result: AuditResult, shown: Sequence[Candidate], intervals: bool) -> Table:
    """Tabulate each candidate's loss and R², and the loss it saves over the returned model."""
    name, like = result.metric.upper(), audit.chosen(result).metric
    parts = {"train": "own rows", "cv": "new rows"}
    if result.rows.test:
        parts["test"] = "test rows"
    columns = [label(), *(Column(title, name) for title in parts.values())]
    columns.append(Column("new rows", names.scaled(result.run)))
    columns += cells.difference_columns(f"{name} saved") if intervals else [label()]
    lowest = min(result.candidates, key=lambda candidate: audit.loss(result, candidate))
    rows = []
    for candidate in shown:
        row = [Cell(audit.short_label(candidate))]
        for part in parts:
            found = getattr(candidate, part)
            cell = cells.amount(found and found.under(result.metric), like)
            row.append(cell._replace(best=part == "cv" and candidate is lowest))
        row.append(cells.score(candidate.cv))
        if intervals:
            row += _saving(candidate.versus_recommended, like)
        rows.append([*row, Cell(audit.standing(result, candidate))])
    return Table(columns, rows)


def scores(result: ScoreResult) -> Table:
    """Tabulate each prediction's loss with its interval, beside the squared errors."""
    columns = [label(), Column(result.metric.upper()), *cells.interval_columns()]
    columns += [Column("R²"), Column("RMSE"), Column("mean error")]
    leader = result[best(result)]
    rows = []
    for name, each in result.scores.items():
        assert each.loss is not None and leader.loss is not None
        ends = each.loss.value, each.loss.low, each.loss.high
        value, low, high = (cells.amount(end, leader.loss.value) for end in ends)
        value = value._replace(best=each is leader and len(result.scores) > 1)
        errors = (cells.amount(error, leader.rmse) for error in (each.rmse, each.mean_error))
        rows.append([Cell(name), value, low, high, cells.r2(each.r2), *errors])
    return Table(columns, rows)


def differences(result: ScoreResult) -> Table:
    like = getattr(result[best(result)], result.metric)
    rows = [
        [Cell(f"{each.name} against {each.against}"), *_saving(each, like), Cell(each.outcome)]
        for each in result.differences
    ]
    return Table([label(), *cells.difference_columns(f"{result.metric.upper()} saved")], rows)


def _saving(paired: Difference | None, like: float | None) -> list[Cell]:
    if paired is None:
        return [Cell("")] * 3
    return [cells.amount(value, like) for value in (paired.difference, paired.low, paired.high)]
