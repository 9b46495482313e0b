"""Learning a formula's columns from the training rows: levels, knots, polynomials and contrasts."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.features.formula import calls
from honestfit.features.formula.basis import FormulaBasis, Term, without
from honestfit.features.formula.binding import as_label, bind, unknown_level
from honestfit.features.formula.coding import learn_codings
from honestfit.features.formula.expressions import is_logical
from honestfit.features.formula.splines import HIGHEST_SPLINE_DEGREE, MOST_KNOTS, Spline
from honestfit.features.formula.summaries import Summaries
from honestfit.features.formula.syntax import Call, Name, Node, columns_in, deparse
from honestfit.features.formula.terms import Formula
from honestfit.features.formula.variables import (
    HIGHEST_DEGREE,
    Curve,
    Factor,
    Number,
    Polynomial,
    Variable,
    polynomial_fits,
)
from honestfit.features.interactions.terms import level_name
from honestfit.features.rows import Rows

_FALSE_AND_TRUE = ("FALSE", "TRUE")


def formula_basis(
    formula: Formula, rows: Rows, logical: Collection[str], standardize: bool
) -> FormulaBasis:
    """Learn a formula's columns from the training rows. `logical` columns hold true and false."""
    labelled = zip(formula.variables, formula.labels, strict=True)
    variables = tuple(_variable(node, rows, logical, label) for node, label in labelled)
    offsets = tuple(Number(deparse(n), bind(n, rows, deparse(n))) for n in formula.offsets)
    codings = learn_codings(variables, rows, standardize)
    basis = FormulaBasis(rows.encoding, codings, _coded_terms(formula, variables), offsets)
    if offsets:  # learning the variables has checked them
        basis.check_all(rows.stream)
    return basis


def _coded_terms(formula: Formula, variables: tuple[Variable, ...]) -> tuple[Term, ...]:
    """Code the factors by R's rule.

    A factor loses its first level if the term without it lies within an earlier term. Without an
    intercept, the first factor keeps it.
    """
    terms: list[Term] = []
    earlier: list[set[int]] = [set()]
    centred: set[tuple[int, ...]] = {()} if formula.intercept else set()
    has_constant = formula.intercept
    for term in formula.terms:
        contrasts = []
        for at in term:
            rest = set(without(term, at))
            spanned = isinstance(variables[at], Factor) and any(rest <= each for each in earlier)
            if isinstance(variables[at], Factor) and not has_constant:
                # R also keeps it where that column is redundant, and then reports another as NA.
                spanned, has_constant = bool(rest) and rest in earlier, True
            contrasts.append(spanned)
        if all(without(term, at) in centred for at in term):
            centred.add(term)
        earlier.append(set(term))
        terms.append(Term(term, tuple(contrasts), term in centred))
    return tuple(terms)


def _variable(node: Node, rows: Rows, logical: Collection[str], label: str) -> Variable:
    """Return the variable that `node` describes. The `logical` columns hold true and false."""
    if not columns_in(node):
        raise calls.not_allowed(node)
    match node:
        case Name(name) if name in logical:
            return replace(_factor(node, rows, logical, label), logical=True)
        case Name(name) if name in rows.encoding.layout.category_names:
            return _factor(node, rows, logical, label)
        case Call("factor" | "as.factor" | "C" | "relevel"):
            return _factor(node, rows, logical, label)
        case Call("poly"):
            return _polynomial(node, rows, label)
        case Call("ns" | "bs"):
            return _curve(node, rows, label)
    expression = bind(node, rows, label)
    if is_logical(expression):
        return Factor(label, expression, _FALSE_AND_TRUE, np.arange(2.0))
    return Number(label, expression)


def _factor(node: Node, rows: Rows, logical: Collection[str], label: str) -> Factor:
    """Return the factor whose levels are a column's labels, or an expression's distinct values."""
    layout = rows.encoding.layout
    match node:
        case Call("relevel"):
            given = calls.matched(node, "x", "ref", required=2)
            return _relevelled(_factor(given["x"], rows, logical, label), given["ref"])
        case Call("factor" | "as.factor" | "C"):
            given = calls.matched(node, "x", "levels")
            factor = _factor(given["x"], rows, logical, label)
            return _in_order(factor, given["levels"]) if "levels" in given else factor
        case Name(name) if name in layout.category_names:
            levels = layout.levels_of(name)
            codes = np.arange(len(levels), dtype=np.float64)
            return Factor(label, node, tuple(map(level_name, levels)), codes)
    expression = bind(node, rows, label)
    if is_logical(expression) or (isinstance(node, Name) and node.text in logical):
        return Factor(label, expression, _FALSE_AND_TRUE, np.arange(2.0))
    values = Summaries(rows, expression, label).distinct()
    return Factor(label, expression, tuple(map(as_label, values.tolist())), values)


def _relevelled(factor: Factor, reference: Node) -> Factor:
    """Move one level to the front. As in R, a number is a position, if there is such a position."""
    levels = range(len(factor.suffixes))
    if isinstance(reference, float) and reference - 1 in levels:
        first = int(reference) - 1
    elif len(named := calls.constants(reference)) == 1:
        first = _position(factor, named[0])
    else:
        raise InputError(f"{factor.label} needs one level as its ref. Name one.")
    return _reordered(factor, [first, *(level for level in levels if level != first)])


def _in_order(factor: Factor, levels: Node) -> Factor:
    order = [_position(factor, level) for level in calls.constants(levels)]
    if sorted(order) != list(range(len(factor.suffixes))):
        raise InputError(
            f"{factor.label} must list each of the {len(factor.suffixes):,} levels once. To change "
            "only the baseline, use relevel()."
        )
    return _reordered(factor, order)


def _position(factor: Factor, level: float | str) -> int:
    if as_label(level) not in factor.suffixes:
        raise unknown_level(as_label(level), deparse(factor.expression), factor.suffixes)
    return factor.suffixes.index(as_label(level))


def _reordered(factor: Factor, order: list[int]) -> Factor:
    suffixes = tuple(factor.suffixes[level] for level in order)
    return replace(factor, suffixes=suffixes, values=factor.values[order])


def _polynomial(call: Call, rows: Rows, label: str) -> Polynomial:
    """Return R's `poly`. Arguments that name a column are its numbers, and the rest its options."""
    numbers = [each for each in call.arguments if columns_in(each)]
    rest = tuple(each for each in call.arguments if not columns_in(each))
    given = calls.matched(replace(call, arguments=rest), "degree", "raw", required=0)
    degree = calls.whole_number(
        given.get("degree", 1.0), f"The degree of {label}", 1, HIGHEST_DEGREE
    )
    if not numbers or not polynomial_fits(len(numbers), degree):
        raise InputError(f"{label} has no columns, or too many. Write it as poly(x, 2).")
    expressions = tuple(bind(each, rows, label) for each in numbers)
    if calls.true_or_false(given.get("raw", False), f"raw in {label}"):
        return Polynomial(label, expressions, degree, None)
    recurrences = [Summaries(rows, each, label).recurrence(degree) for each in expressions]
    return Polynomial(label, expressions, degree, np.array(recurrences))


def _curve(call: Call, rows: Rows, label: str) -> Curve:
    """Return R's `ns` or `bs`. Unless its knots are given, they lie at equally spaced quantiles."""
    natural = call.function == "ns"
    only_for_bs = () if natural else ("degree",)
    given = calls.matched(call, "x", "df", "knots", *only_for_bs, "intercept", "Boundary.knots")
    degree = calls.whole_number(
        given.get("degree", 3.0), f"The degree of {label}", 1, HIGHEST_SPLINE_DEGREE
    )
    intercept = calls.true_or_false(given.get("intercept", False), f"intercept in {label}")
    summaries = Summaries(rows, bind(given["x"], rows, label), label)
    inner: Floats = np.empty(0)
    if "knots" in given:
        inner = np.sort(calls.numbers(given["knots"]))
    elif "df" in given:
        fewest = (1 if natural else degree) + int(intercept)
        df = calls.whole_number(given["df"], f"The df of {label}", fewest, MOST_KNOTS)
        inner = summaries.quantiles(np.linspace(0, 1, df - fewest + 2)[1:-1])
    ends = [summaries.moments.low[0], summaries.moments.high[0]]
    if "Boundary.knots" in given:
        stated = sorted(calls.numbers(given["Boundary.knots"]))
        covers = len(stated) == 2 and stated[0] <= ends[0] and ends[1] <= stated[1]
        if len(stated) != 2 or (len(inner) and "knots" not in given and not covers):
            raise InputError(
                f"{label} needs two Boundary.knots, and knots = c(...) too if rows lie beyond them."
            )
        ends = stated
    knots = np.concatenate([ends[:1], inner, ends[1:]])
    if knots[0] >= knots[1] or knots[-2] >= knots[-1] or len(inner) > MOST_KNOTS:
        raise InputError(
            f"{label} has too many knots, or one that is not strictly between {ends[0]:g} and "
            f"{ends[1]:g}, as when many rows share a value. Lower df, or give knots = c(...)."
        )
    return Curve(label, summaries.expression, Spline(knots, degree, natural, intercept))
