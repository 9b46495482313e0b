"""Tables of the candidates and of what predictions rest on."""

from collections.abc import Sequence

from honestfit.results.audit import AuditResult, Candidate
from honestfit.views.blocks import Cell, Column, Table, label
from honestfit.views.tabulation import cells, losses
from honestfit.views.wording import audit, explanation, names


def candidates(result: AuditResult, shown: Sequence[Candidate], intervals: bool = True) -> Table:
    """Tabulate each candidate's R² and its paired difference from the recommended model."""
    if result.recommended.loss is not None:
        return losses.candidates(result, shown, intervals)
    run, r2 = result.run, names.scaled(result.run)
    other_metric = result.metric != "r2"
    columns = [label(), Column("own rows", r2), Column("new rows", r2)]
    columns += [Column("test rows", r2)] if result.rows.test else []
    columns += [Column("new rows", "R² (units)")] if run.scale != "original" else []
    columns += [Column("new rows", result.metric.upper())] if other_metric else []
    columns += cells.difference_columns(f"{r2} gap") if intervals else [label()]
    like = audit.chosen(result).metric
    highest = min(result.candidates, key=lambda candidate: candidate.cv.mse)
    rows = []
    for candidate in shown:
        row = [Cell(audit.short_label(candidate)), cells.score(candidate.train)]
        row.append(cells.score(candidate.cv)._replace(best=candidate is highest))
        row += [cells.score(candidate.test)] if result.rows.test else []
        row += [cells.score(candidate.cv.original)] if run.scale != "original" else []
        row += [cells.amount(candidate.metric, like)] if other_metric else []
        if intervals:
            versus = candidate.versus_recommended
            row += cells.difference(versus)[:3] if versus else [Cell("")] * 3
        rows.append([*row, Cell(audit.standing(result, candidate))])
    return Table(columns, rows)


def reliance(result: AuditResult) -> Table:
    """Tabulate the R² lost without each predictor, set of stand-ins and interaction."""
    rows = [
        [
            Cell(explanation.item_name(result, item, most=len(item.columns))),
            *map(cells.gap, (item.r2_lost, item.low, item.high)),
        ]
        for item in (*result.stand_ins, *result.importance, *result.pairs)
    ]
    lost = Column(f"held-out {names.scaled(result.run)} lost")
    return Table([label("column, set or pair"), lost, *cells.interval_columns()], rows)


def terms(candidate: Candidate) -> Table:
    """Tabulate a candidate's leading terms and their sizes."""
    rows = [[Cell(term), cells.amount(value)] for term, value in candidate.terms.items()]
    return Table([label("term"), Column("size")], rows, f"Leading terms of {candidate.label}")
