"""Tables of the candidates and of what predictions rest on."""

from collections.abc import Sequence
from functools import partial

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.scores import Scores
from honestfit.views.elements import Cell, Column, Table, label
from honestfit.views.tabulation import cells
from honestfit.views.wording import candidates as wording
from honestfit.views.wording import explanation, names, targets


def candidates(result: AuditResult, shown: Sequence[Candidate], intervals: bool = True) -> Table:
    """Tabulate each candidate's scores, and how it stands against the returned model.

    With `intervals`, that includes its paired difference from the returned model.
    """
    loss, r2, like = result.recommended.loss, names.scaled(result.run), result.returned.metric
    leader = min(result.candidates, key=partial(wording.loss, result))

    def judged(scores: Scores | None) -> Cell:
        if loss is None:
            return cells.score(scores)
        return cells.amount(scores.under(loss.metric) if scores else None, like)

    measure = targets.measure(result)
    columns = {
        Column("own rows", measure): [judged(each.train) for each in shown],
        Column("new rows", measure): [
            judged(each.cv)._replace(best=each is leader) for each in shown
        ],
    }
    if result.rows.test:
        columns[Column("test rows", measure)] = [judged(each.test) for each in shown]
    if loss is not None:
        columns[Column("new rows", r2)] = [cells.score(each.cv) for each in shown]
    elif result.run.scale != "original":
        columns[Column("new rows", "R² (units)")] = [
            cells.score(each.cv.original) for each in shown
        ]
    if result.metric == "rmse":
        columns[Column("new rows", "RMSE")] = [cells.amount(each.metric, like) for each in shown]
    rows = []
    for candidate, *scores in zip(shown, *columns.values(), strict=True):
        row = [Cell(wording.short_label(candidate)), *scores]
        if intervals:
            versus = candidate.versus_recommended
            row += cells.difference(versus, like)[:-1] if versus else [Cell("")] * 3
        rows.append([*row, Cell(wording.standing(result, candidate))])
    standing = cells.difference_columns(loss, r2) if intervals else [label()]
    return Table([label(), *columns, *standing], rows)


def reliance(result: AuditResult) -> Table:
    """Tabulate the R² lost without each predictor, collinear set and interaction."""
    rows = [
        [
            Cell(explanation.item_name(result, item, most=len(item.columns))),
            *map(cells.r2_difference, (item.r2_lost, item.low, item.high)),
        ]
        for item in (*result.stand_ins, *result.importance, *result.pairs)
    ]
    lost = Column(f"held-out {names.scaled(result.run)} lost")
    return Table([label("column, set or pair"), lost, *cells.interval_columns()], rows)


def terms(candidate: Candidate) -> Table:
    """Tabulate a candidate's leading terms and their sizes."""
    rows = [[Cell(term), cells.amount(value)] for term, value in candidate.terms.items()]
    return Table([label("term"), Column("size")], rows, f"Leading terms of {candidate.label}")
