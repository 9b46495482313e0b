"""The variables of a formula, with all that was learned about them from the training rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb, prod

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.features.formula.expressions import (
    Evaluator,
    expression_from_state,
    expression_state,
)
from honestfit.features.formula.splines import Spline
from honestfit.features.formula.syntax import Name, Node
from honestfit.features.formula.terms import MOST_TERMS
from honestfit.state import State, StateDict, require

HIGHEST_DEGREE = 20


@dataclass(frozen=True, eq=False)
class _OfOneExpression:
    """A variable that is made from one expression. Its `label` is R's name for it."""

    label: str
    expression: Node

    @property
    def expressions(self) -> tuple[Node, ...]:
        return (self.expression,)


@dataclass(frozen=True, eq=False)
class Number(_OfOneExpression):
    """A numeric column, or arithmetic on columns."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("",)

    def columns(self, evaluator: Evaluator) -> Floats:
        return evaluator.values(self.expression, self.label)[None]

    def state(self) -> StateDict:
        return {"form": "number", **_common_state(self)}


@dataclass(frozen=True, eq=False)
class Factor(_OfOneExpression):
    """A variable with levels, of which the first is the baseline."""

    suffixes: tuple[str, ...]  # the names of the levels
    values: Floats  # the number, or the code of the label, that each level stands for
    logical: bool = False  # a column of true and false, whose one contrast needs no suffix

    def positions(self, evaluator: Evaluator) -> Ints:
        """Return each row's level, or -1 for a gap or a level that training never saw."""
        if not isinstance(self.expression, Name):
            seen = evaluator.values(self.expression, self.label)
        elif (codes := evaluator.codes(self.expression.text)) is not None:
            # The values are an ordering of all the codes, which this inverts.
            return np.append(np.argsort(self.values), -1).take(codes)
        else:
            seen = evaluator.column(self.expression.text)
        order = np.argsort(self.values)
        nearest = order.take(np.searchsorted(self.values[order], seen), mode="clip")
        return np.where(self.values[nearest] == seen, nearest, -1)

    def state(self) -> StateDict:
        own = {"levels": self.suffixes, "values": self.values, "logical": self.logical}
        return {"form": "factor", **_common_state(self), **own}


@dataclass(frozen=True, eq=False)
class Polynomial:
    """R's `poly`: all products of powers of some numbers, up to a total degree.

    Without `recurrences` the powers are plain. With them, each number's polynomials are orthonormal
    on the training rows: b[k+1] p[k+1] = (x - a[k]) p[k] - b[k] p[k-1], with p[0] = 1 / b[0].
    """

    label: str
    expressions: tuple[Node, ...]
    degree: int
    recurrences: Floats | None  # shape (numbers, 2, degree + 1): the centres a, then the norms b

    @cached_property
    def _powers(self) -> list[tuple[int, ...]]:
        """Each column's power of each number, with the first number's changing fastest."""
        numbers = range(len(self.expressions))
        powers = [
            tuple(chosen.count(number) for number in numbers)
            for degree in range(1, self.degree + 1)
            for chosen in combinations_with_replacement(numbers, degree)
        ]
        return sorted(powers, key=lambda each: each[::-1])

    @property
    def suffixes(self) -> tuple[str, ...]:
        if len(self._powers) == 1:
            return ("",)
        return tuple(".".join(map(str, powers)) for powers in self._powers)

    def columns(self, evaluator: Evaluator) -> Floats:
        by_number = []
        for j, expression in enumerate(self.expressions):
            x = evaluator.values(expression, self.label, self.degree)
            if self.recurrences is None:
                polynomials = list(np.cumprod([x] * self.degree, axis=0))
            else:
                polynomials = orthonormal_polynomials(x, *self.recurrences[j])[1:]
            by_number.append([1.0, *polynomials])
        return np.array(
            [prod(by_number[j][k] for j, k in enumerate(powers)) for powers in self._powers]
        )

    def state(self) -> StateDict:
        own = {"degree": self.degree, "recurrences": self.recurrences}
        return {"form": "polynomial", **_common_state(self), **own}


def orthonormal_polynomials(x: Floats, centres: Floats, norms: Floats) -> list[Floats]:
    """Return a polynomial for each of `norms`, from degree 0, by the three-term recurrence."""
    polynomials = [np.zeros_like(x), np.full_like(x, 1 / norms[0])]
    for k in range(len(norms) - 1):
        step = (x - centres[k]) * polynomials[-1] - norms[k] * polynomials[-2]
        polynomials.append(step / norms[k + 1])
    return polynomials[1:]


@dataclass(frozen=True, eq=False)
class Curve(_OfOneExpression):
    """A spline of one number."""

    spline: Spline

    @property
    def suffixes(self) -> tuple[str, ...]:
        count = self.spline.count
        return tuple(str(k + 1) for k in range(count)) if count > 1 else ("",)

    def columns(self, evaluator: Evaluator) -> Floats:
        return self.spline.columns(
            evaluator.values(self.expression, self.label, self.spline.degree)
        )

    def state(self) -> StateDict:
        return {"form": "spline", **_common_state(self), "spline": self.spline.state()}


Variable = Number | Factor | Polynomial | Curve


def _common_state(variable: Variable) -> StateDict:
    expressions = [expression_state(each) for each in variable.expressions]
    return {"label": variable.label, "expressions": expressions}


def variable_from_state(state: State) -> Variable:
    """Rebuild a variable of any form from its saved state."""
    form = state.text("form", among=("number", "factor", "polynomial", "spline"))
    label = state.text("label")
    expressions = tuple(map(expression_from_state, state.parts("expressions")))
    require(len(expressions) == 1 or form == "polynomial", "expression")
    if form == "number":
        return Number(label, expressions[0])
    if form == "spline":
        return Curve(label, expressions[0], Spline.from_state(state.part("spline")))
    if form == "factor":
        levels = state.texts("levels")
        values = state.floats("values", len(levels))
        return Factor(label, expressions[0], levels, values, state.flag("logical"))
    degree, recurrences = state.integer("degree", 1, HIGHEST_DEGREE), None
    require(polynomial_fits(len(expressions), degree), "degree")
    if state.has("recurrences"):
        recurrences = state.floats("recurrences", len(expressions), 2, degree + 1)
    return Polynomial(label, expressions, degree, recurrences)


def polynomial_fits(numbers: int, degree: int) -> bool:
    """Say whether a polynomial in so many numbers is small enough to build."""
    return 1 <= degree <= HIGHEST_DEGREE and comb(numbers + degree, degree) <= MOST_TERMS
