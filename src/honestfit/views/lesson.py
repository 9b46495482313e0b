"""The demo's lesson: the errors of each rung, what each criterion picks, and the cures."""

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.ladder import LadderResult, Rung
from honestfit.views import numbers, sections
from honestfit.views.elements import Cell, Column, Element, Table, Text, Verdict, label
from honestfit.views.tabulation import cells
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.wording import candidates, ladder, names

_SCORED_ROWS = ("train", "loo", "test")
_HOW_THEY_SHRINK = (
    "Ridge pulls every coefficient towards 0. The lasso sets most of them to 0. The prior learns "
    "how much to shrink each column and each order of product. All were tuned without the test "
    "rows."
)


def errors(result: LadderResult) -> list[Element]:
    """Return the published lesson's table, with R² beside the squared correlation it reports."""
    measures, parts = ("rmse", "mae", "r2", "cor2"), ("train", ladder.shown_part(result))
    table = ladder_tables.scores(result, measures, parts)
    # Without p/n and the mark on the best rung, the eight scores fit a terminal's line.
    table = table.only([j for j, column in enumerate(table.columns) if column.title != "p/n"])
    rows = [[cell._replace(best=False) for cell in row] for row in table.rows]
    note = (
        "R² is 1 - RSS/TSS, and below 0 it is worse than guessing the mean. cor², the squared "
        "correlation, is often printed as R² but cannot go below 0, so it understates a collapse."
    )
    return [*ladder.lesson(result).elements(), table._replace(rows=rows), Text(note, "aside")]


def criteria(result: LadderResult) -> list[Element]:
    """Return every way of choosing a rung, with its values and its pick."""
    picks = {result.picks[key] for key in (*names.CRITERIA, "loo", "test") if key in result.picks}
    own, detail = result.picks.get("train"), ""
    if picks and own is not None and own not in picks:
        detail = (
            f"R² on the fit's own rows picks {names.formula(own)}, and nothing else does. The "
            "criteria charge for each coefficient, and held-out rows show the cost directly."
        )
    notes = [
        "Lower is better for AIC, BIC and WAIC. The evidence and WAIC judge each rung under a "
        "ridge prior, so they may favour a rung that fails unshrunk.",
        *ladder.caveats(result.ladder, tuple(names.CRITERIA)),
    ]
    verdict = Verdict(ladder.criteria(result).heading, detail)
    return [*verdict.elements(), _criteria_table(result), *sections.small_print(notes)]


def _criteria_table(result: LadderResult) -> Table:
    titles = {part: f"R², {names.rows(result, part)}" for part in _SCORED_ROWS}
    titles = {"train": titles["train"]} | names.CRITERIA | titles  # the held-out rows come last
    rows = []
    for key, title in titles.items():
        pick = result.picks.get(key)
        values = [_value(rung, key) for rung in result.ladder]
        rows.append([Cell(title), *values, cells.count(pick)])
        if key == "waic":
            errors = [_value(rung, "waic_se") for rung in result.ladder]
            rows.append([Cell("its standard error"), *errors, Cell("")])
    rungs = [Column(names.formula(rung.order)) for rung in result.ladder]
    return Table([label(), *rungs, Column("picks order")], rows)


def _value(rung: Rung, key: str) -> Cell:
    if key in _SCORED_ROWS:
        return cells.score(rung.scores_on(key))
    value = getattr(rung, key)
    return cells.r2(value) if key == "adj_r2" else Cell(numbers.fixed(value, 1), value)


def cures(result: AuditResult) -> list[Element]:
    """Return the unshrunk fits beside ridge, the lasso and the prior."""
    columns = [label(), Column("own rows", "RMSE"), Column("test rows", "RMSE")]
    columns += [Column(title, "R²") for title in ("own rows", "new rows", "test rows")]
    like = next((rung.train.rmse for rung in result.ladder if rung.train), None)
    rows = []
    for candidate in _compared(result):
        # A candidate clips wild predictors, but the rungs' scores must match the lesson's table.
        fit = result.rung(candidate.order or 1) if candidate.kind == "rung" else candidate
        row = [Cell(candidates.short_label(candidate))]
        row += [cells.score(each, "rmse", like) for each in (fit.train, fit.test)]
        row += map(cells.score, (fit.train, candidate.cv, fit.test))
        rows.append(row)
    heading = Text("The cure is to shrink the coefficients", "heading")
    return [heading, Table(columns, rows), Text(_HOW_THEY_SHRINK, "aside")]


def _compared(result: AuditResult) -> list[Candidate]:
    """Return the richest candidate of each kind, and the one that does best on held-out folds."""
    shown = {"rung 1", result.recommended.name}
    for kind in ("rung", "ridge", "lasso", "prior"):
        if alike := [candidate for candidate in result.candidates if candidate.kind == kind]:
            shown |= {alike[-1].name, min(alike, key=lambda candidate: candidate.cv.mse).name}
    compared = [candidate for candidate in result.candidates if candidate.name in shown]
    return sorted(compared, key=lambda candidate: candidate.kind != "rung")
