"""Tables of the ladder."""

from collections.abc import Sequence

from honestfit.results.ladder import (
    LadderResult,
    Repeats,
    Rung,
)
from honestfit.results.regression import Regression
from honestfit.results.scores import Scores
from honestfit.views import numbers
from honestfit.views.elements import Cell, Column, Table, label
from honestfit.views.tabulation import cells
from honestfit.views.wording import formulas, names


def parts(result: LadderResult) -> list[str]:
    """Return the parts of the rows on which the rungs were scored."""
    return ["train", "loo", "test"] if result.rows.test else ["train", "loo"]


def scales(result: LadderResult) -> tuple[bool, ...]:
    """Return the values of `original` for which there is a table of scores."""
    return (False, True) if result.run.scale != "original" else (False,)


def scores(
    result: LadderResult,
    measures: Sequence[str] = ("r2", "rmse"),
    shown: Sequence[str] | None = None,
    original: bool = False,
) -> Table:
    """Tabulate each rung's measures on each part of the rows; `original` undoes a transform."""
    shown = shown or parts(result)

    def pick(fit: Regression, part: str) -> Scores | None:
        found = fit.scores_on(part)
        return found.original if found and original else found

    like = next((s.rmse for rung in result.ladder if (s := pick(rung, "train"))), None)
    rows = []
    for rung in result.ladder:
        row = [_name(rung), cells.count(rung.n_coefficients), cells.ratio(rung.p_over_n)]
        for part in shown:
            best = part != "train" and not original and _picked(result, part, rung)
            for measure in measures:
                cell = cells.score(pick(rung, part), measure, like)
                row.append(cell._replace(best=best and measure == "r2"))
        rows.append(row)
    columns = [label(), Column("coefs"), Column("p/n")]
    columns += [Column(cells.MEASURES[m], names.rows(result, p)) for p in shown for m in measures]
    return Table(columns, rows, _scale(result, original))


def overview(result: LadderResult) -> Table:
    """Tabulate each rung's R², with that of its tuned ridge beside it."""
    r2 = names.scaled(result.run)
    columns = [label(), label(), Column("coefs")]
    columns += [
        Column(names.rows(result, part), f"{r2}, {names.shrinkage(result)}")
        for part in parts(result)
    ]
    shrunk = any(rung.shrunk for rung in result.ladder)
    columns += [Column(names.rows(result, "loo"), f"ridge {r2}")] if shrunk else []
    rows = []
    for rung in result.ladder:
        adds = ("+ " if rung.order > 1 else "") + names.terms(rung.order)
        row = [Cell(adds), _name(rung), cells.count(rung.n_coefficients)]
        for part in parts(result):
            best = part == "loo" and _picked(result, part, rung)
            row.append(cells.score(rung.scores_on(part))._replace(best=best))
        row += [cells.score(rung.shrunk.loo if rung.shrunk else None)] if shrunk else []
        rows.append(row)
    return Table(columns, rows)


def criteria(result: LadderResult) -> Table:
    """Tabulate the information criteria of rungs and formulas, and the order that each picks."""

    def row(name: Cell, fit: Regression) -> list[Cell]:
        line = [name]
        for key in names.CRITERIA:
            value = getattr(fit, key)
            text = numbers.r2(value) if key == "adj_r2" else numbers.fixed(value, 1)
            line.append(Cell(text, value, fit is result.best_by(key)))
        return [*line, Cell(numbers.fixed(fit.waic_se, 1), fit.waic_se)]

    rows = [row(_name(rung), rung) for rung in result.ladder if rung.train]
    rows += [row(Cell(formulas.short_name(result, fit)), fit) for fit in result.gaussian_formulas]
    picks = (result.picks.get(key) for key in names.CRITERIA)
    rows.append([Cell("picks order"), *map(cells.count, picks), Cell("")])
    titles = [*names.CRITERIA.values(), "its s.e."]
    return Table([label(), *map(Column, titles)], rows, _scale(result))


def repeats(result: LadderResult, repeated: Repeats) -> Table:
    """Tabulate each rung's wins and its spread of R² over repeated splits."""
    r2 = names.scaled(result.run)
    columns = [label(), Column("wins"), Column("median", f"own {r2}")]
    columns += [Column(title, f"test {r2}") for title in ("10%", "median", "90%")]
    columns.append(Column("median", f"test {names.scaled(result.run, 'RMSE')}"))
    like = next((rung.test["rmse"].median for rung in repeated.rungs if "rmse" in rung.test), None)
    rows = []
    for rung in repeated.rungs:
        own, new, error = rung.train.get("r2"), rung.test.get("r2"), rung.test.get("rmse")
        spread = (new.low, new.median, new.high) if new else (None, None, None)
        row = [Cell(names.formula(rung.order)), cells.count(rung.wins)]
        row += [cells.r2(own.median if own else None), *map(cells.r2, spread)]
        rows.append([*row, cells.amount(error.median if error else None, like)])
    return Table(columns, rows)


def columns_read(result: LadderResult) -> Table:
    """Tabulate how each column was read and used."""
    rows = []
    for column in result.columns:
        levels = Cell("") if column.levels is None else cells.count(column.levels)
        gaps = Cell("") if column.gaps is None else cells.count(column.gaps)
        words = map(Cell, (column.name, column.kind, column.role))
        rows.append([*words, levels, gaps, Cell(column.note)])
    titles = [label("column"), label("read as"), label("role"), Column("levels")]
    titles += [Column("gaps"), label("note")]
    return Table(titles, rows)


def _name(rung: Rung) -> Cell:
    return Cell(names.formula(rung.order))


def _picked(result: LadderResult, key: str, rung: Rung) -> bool:
    return len(result.ladder) > 1 and result.picks.get(key) == rung.order


def _scale(result: LadderResult, original: bool = False) -> str:
    if result.run.scale == "original":
        return ""
    return (
        f"In the units of {result.run.target}" if original else f"On the {result.run.scale} scale"
    )
