"""Simple slopes: the effect of one variable of a product, at chosen values of the others.

Each is a linear combination of the coefficients, found by evaluating the formula on made-up rows.
In those rows every other column is a gap, which a formula reads as the mean of a number and as
the average over a factor's levels.
"""

from itertools import islice, product

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.errors import InputError
from honestfit.evaluate.contrasts import estimable, loadings
from honestfit.features.formula.basis import Term
from honestfit.features.formula.coding import Coding
from honestfit.features.formula.expressions import Evaluator
from honestfit.features.formula.reference_grid import (
    Setting,
    column_of,
    has_levels,
    made_up_rows,
    settings_of,
)
from honestfit.features.formula.variables import Number
from honestfit.results.formulas import Moderation, SimpleSlope, SlopeLine
from honestfit.workflow.formulas.inference import FormulaDetail, RobustEstimates

_MOST_PRODUCTS, _MOST_SETTINGS = 10, 36
_LINE_POINTS = 40
_HALF_WIDTH = 1e-4  # of the central difference that gives a slope, in standard deviations


def moderations(detail: FormulaDetail) -> tuple[Moderation, ...]:
    """Return the simple slopes of the first few products that no higher product contains."""
    if detail.robust is None:
        return ()
    terms = detail.basis.terms
    products = (
        term
        for term in terms
        if len(term.variables) > 1
        and not any(set(term.variables) < set(other.variables) for other in reversed(terms))
    )
    found = []
    for term in islice(products, _MOST_PRODUCTS):
        try:
            found.append(_moderation(detail, term))
        except InputError:
            continue  # a term, such as 1/x, is undefined on the made-up rows
    return tuple(each for each in found if each is not None and each.slopes)


def _moderation(detail: FormulaDetail, term: Term) -> Moderation | None:
    """Return the effects of a product's first number, or of its first variable if all have levels.

    The answer is None unless each variable is made from one column of its own.
    """
    encoding, codings = detail.basis.encoding, [detail.basis.codings[j] for j in term.variables]
    columns = [column_of(coding.variable) for coding in codings]
    if None in columns or len(set(columns)) < len(columns):
        return None
    numbers = (each for each in codings if not has_levels(each.variable, encoding))
    focal = next(numbers, codings[0])
    column = str(column_of(focal.variable))
    moderators = [settings_of(each, detail.rows) for each in codings if each is not focal]
    slopes, lines = [], {}
    for held in islice(product(*moderators), _MOST_SETTINGS):
        slopes += _slopes(detail, focal, held)
        if line := _line(detail, focal, held):
            lines[", ".join(setting.words for setting in held)] = line
    return Moderation(
        product=":".join(coding.variable.label for coding in codings),
        column=column,
        slopes=tuple(slopes),
        is_date=encoding.layout.needs[column] == "date",
        lines=lines,
    )


def _slopes(detail: FormulaDetail, focal: Coding, held: tuple[Setting, ...]) -> list[SimpleSlope]:
    """Return a number's slope at its mean, or each level's difference from the first."""
    encoding, variable, column = detail.basis.encoding, focal.variable, column_of(focal.variable)
    assert column is not None
    if has_levels(variable, encoding):
        levels = settings_of(focal, detail.rows)
        design = _design(detail, made_up_rows(encoding, held, column, [s.value for s in levels]))
        contrasts = design[1:] - design[:1]
        names = [f"{each.name}: {each.shown} vs {levels[0].shown}" for each in levels[1:]]
    else:
        at = encoding.layout.number_names.index(column)
        ends = encoding.mean[at] + _HALF_WIDTH * encoding.sd[at] * np.array([-1.0, 1.0])
        inputs = made_up_rows(encoding, held, column, ends)
        # The slope is per unit of log(x), say, but per unit of x along a curve.
        name = variable.label if isinstance(variable, Number) else column
        if isinstance(variable, Number):
            ends = variable.columns(Evaluator(encoding, inputs))[0]
        if ends[0] == ends[1]:
            return []
        contrasts, names = np.diff(_design(detail, inputs), axis=0) / np.diff(ends), [name]
    columns = [column.tolist() for column in _estimates(detail, contrasts)]
    return [
        SimpleSlope(
            term=name,
            at={setting.name: setting.shown for setting in held},
            estimate=estimate,
            robust_se=error,
            low=low,
            high=high,
            p_value=p_value,
            ratio=detail.ratio(estimate, low, high),
        )
        for name, estimate, error, low, high, p_value, defined in zip(names, *columns, strict=True)
        if defined
    ]


def _line(detail: FormulaDetail, focal: Coding, held: tuple[Setting, ...]) -> SlopeLine | None:
    """Return the predicted mean across the range, or the levels, of the focal column."""
    encoding, column = detail.basis.encoding, str(column_of(focal.variable))
    at: Floats | tuple[str, ...]
    if has_levels(focal.variable, encoding):
        levels = settings_of(focal, detail.rows)
        values, at = np.array([s.value for s in levels]), tuple(str(s.shown) for s in levels)
    else:
        j = encoding.layout.number_names.index(column)
        values = at = np.linspace(encoding.low[j], encoding.high[j], _LINE_POINTS)
    inputs = made_up_rows(encoding, held, column, values)
    found = _estimates(detail, _design(detail, inputs))
    if not found.defined.all():
        return None
    linear = np.array([found.estimate, found.low, found.high]) + detail.basis.offset(inputs)
    return SlopeLine(at, *detail.solved.model.family.mean(linear))


def _design(detail: FormulaDetail, inputs: Inputs) -> Floats:
    """Return the design matrix in shape (rows, 1 + columns)."""
    detail.basis.check(inputs)
    return np.column_stack([np.ones(len(inputs)), detail.basis.columns(inputs).T])


def _estimates(detail: FormulaDetail, contrasts: Floats) -> RobustEstimates:
    """Estimate each row of `contrasts`. One that the rows cannot identify is not defined."""
    assert detail.robust is not None
    estimates = contrasts @ detail.solved.model.coefficients
    found = RobustEstimates.of(detail.robust, estimates, contrasts @ loadings(detail.solution))
    identified = estimable(detail.solution, lambda values: contrasts @ values)
    return found._replace(defined=found.defined & identified)
