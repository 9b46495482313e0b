"""Tables of the user's formulas: their scores, coefficients, steps and simple slopes."""

from collections.abc import Sequence

from honestfit.results.formulas import Coefficient, FormulaFit, SimpleSlope
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Difference
from honestfit.views import numbers
from honestfit.views.elements import Cell, Column, Table, label
from honestfit.views.tabulation import cells
from honestfit.views.tabulation.ladder import parts
from honestfit.views.wording import formulas, names
from honestfit.views.wording.candidates import label_of


def scores(result: LadderResult, fit: FormulaFit) -> Table:
    """Tabulate a formula's scores on each part of the rows, and on each scale."""
    rows = []
    for part in parts(result):
        found, name = fit.scores_on(part), names.rows(result, part)
        if part == "loo" and fit.loo_scheme == "folds":  # a logistic or Poisson regression
            name = "held-out folds"
        both = {name: found}
        if found and found.original:
            both = {f"{name}, {found.scale} scale": found}
            both[f"{name}, original units"] = found.original
        for title, each in both.items():
            rows.append([Cell(title), *(cells.score(each, m) for m in cells.MEASURES)])
    return Table([label(), *map(Column, cells.MEASURES.values())], rows)


def coefficients(fit: FormulaFit, most: int | None = None, *, sizes: bool = True) -> Table:
    """Tabulate the coefficients. `sizes` adds each one's standardised value and its VIF."""
    columns = [label("term"), *_effect_columns(fit)]
    if sizes:
        columns += [Column("std."), Column("VIF")]
    rows = []
    for term in fit.coefficients[:most]:
        row = [Cell(term.term), *_effect(fit, term)]
        if sizes:
            row += [_optional(term.standardized, 2), _optional(term.vif, 1)]
        rows.append(row)
    return Table(columns, rows)


def slopes(fit: FormulaFit, shown: Sequence[SimpleSlope]) -> Table:
    """Tabulate simple slopes with their errors, intervals and p-values."""
    rows = [[Cell(f"{s.term} at {formulas.setting(s)}"), *_effect(fit, s)] for s in shown]
    return Table([label("simple slope of"), *_effect_columns(fit)], rows)


def _effect_columns(fit: FormulaFit) -> list[Column]:
    columns = [Column("estimate"), Column(f"{fit.errors} s.e.")]
    if fit.family in formulas.RATIOS:
        columns.append(Column(formulas.RATIOS[fit.family]))
    return [*columns, *cells.interval_columns(), Column("p")]


def _effect(fit: FormulaFit, effect: Coefficient | SimpleSlope) -> list[Cell]:
    """Return the cells under `_effect_columns`. Where there is a ratio, the interval is its own."""
    # The standard error says how many of an estimate's decimals mean anything.
    like = max(effect.robust_se, abs(effect.estimate) / 1e4) if effect.robust_se else None
    # A coefficient that the rows cannot identify has an arbitrary value.
    arbitrary = isinstance(effect, Coefficient) and effect.se is None
    row = [
        cells.amount(None if arbitrary else effect.estimate, like),
        cells.amount(effect.robust_se, like),
    ]
    if fit.family not in formulas.RATIOS:
        row += [cells.amount(effect.low, like), cells.amount(effect.high, like)]
    elif (ratio := effect.ratio) is None:
        row += [cells.amount(None)] * 3
    else:
        like = max(min(ratio.estimate, 3 * (ratio.high - ratio.low)), ratio.estimate / 1e4)
        row += [cells.amount(value, like) for value in (ratio.estimate, ratio.low, ratio.high)]
    return [*row, Cell(numbers.p_value(effect.p_value), effect.p_value)]


def _optional(value: float | None, digits: int) -> Cell:
    return Cell("" if value is None else numbers.fixed(value, digits), value)


def differences(result: LadderResult, fit: FormulaFit, shown: Sequence[Difference]) -> Table:
    """Return what a formula gains over other models, in the score by which they are judged."""
    like = fit.loss.value if fit.loss else None
    rows = [[Cell(label_of(result, each.against)), *cells.difference(each, like)] for each in shown]
    columns = cells.difference_columns(fit.loss, names.scaled(result.run))
    return Table([label("compared with"), *columns], rows)


def steps(result: LadderResult) -> Table:
    """Tabulate each step's R², its test, and its gain on held-out rows."""
    held_out = f"held-out {names.scaled(result.run, 'ΔR²')}, 95% interval"
    columns = [label("step"), *map(Column, (names.scaled(result.run), "ΔR²", "F", "df", "p"))]
    columns += [Column("log BF"), *(Column(title, held_out) for title in ("gain", "from", "to"))]
    columns.append(Column("", held_out, numeric=False))
    rows = []
    for number, step in enumerate(result.steps):
        name = f"+ {formulas.added(result, number)}" if number else step.formula
        row = [Cell(f"{number}: {name}"), cells.r2(step.r2)]
        if number:
            row += [
                cells.r2_difference(step.delta_r2),
                Cell(numbers.fixed(step.f, 2), step.f),
                Cell(formulas.degrees(step)),
                Cell(numbers.p_value(step.p_value), step.p_value),
                Cell(numbers.fixed(step.log_bf, 1), step.log_bf),
                *(cells.difference(step.held_out) if step.held_out else ()),
            ]
        rows.append([*row, *[Cell("")] * (len(columns) - len(row))])
    return Table(columns, rows)


def for_paper(result: LadderResult) -> list[Table]:
    """Return the formulas' tables, with captions."""
    tables = []
    if result.steps:
        caption = f"Nested regressions on {result.steps[0].n:,} rows, each against the one before."
        tables.append(steps(result).without_verdicts().captioned(caption))
    for fit in result.formulas:
        if fit.coefficients:
            tables.append(coefficients(fit).captioned(f"Coefficients of {fit.formula}"))
        if found := fit.simple_slopes:
            tables.append(slopes(fit, found).captioned(f"Simple slopes of {fit.formula}"))
    return tables
