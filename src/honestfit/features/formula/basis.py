"""A formula's columns, coded as R's model.matrix codes them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.errors import InputError
from honestfit.features.basis import expanded
from honestfit.features.encoding import Encoding
from honestfit.features.formula.expressions import Variable, columns_in, evaluate
from honestfit.features.formula.parser import Parsed
from honestfit.features.interactions.terms import distinct_names, level_name
from honestfit.features.layout import GAP_LEVEL
from honestfit.features.rows import Rows
from honestfit.features.survey import MAX_LEVELS
from honestfit.state import StateDict


@dataclass(frozen=True, eq=False)
class _Coded:
    """A variable, with what was learned about it from the training rows."""

    variable: Variable
    suffixes: tuple[str, ...]  # one per column; for a categorical, one per level
    frequencies: Floats | None = None  # of a categorical's levels
    values: Floats | None = None  # the levels of C(number), or poly's recurrence
    logical: bool = False

    def names(self, first: int) -> list[str]:
        """As one column, true and false keep the name that they have in the rungs."""
        suffixes = ("",) if self.logical and first else self.suffixes[first:]
        return [self.variable.label + suffix for suffix in suffixes]

    def columns(self, encoding: Encoding, inputs: Inputs) -> Floats:
        variable, layout = self.variable, encoding.layout
        if self.frequencies is not None:
            seen = layout.values_of(inputs, layout.names.index(str(variable.expression)))
            levels = np.arange(len(self.suffixes)) if self.values is None else self.values
            dummies = np.where(np.isnan(seen), np.inf, seen) == levels[:, None]
            return np.where(dummies.any(axis=0), dummies, self.frequencies[:, None])
        x = _numbers(variable, encoding, inputs)
        if self.values is None:
            return x ** np.arange(1, variable.degree + 1)[:, None]
        (centres, sizes), polynomials = (
            self.values,
            [np.zeros_like(x), np.ones_like(x) / self.values[1, 0]],
        )
        for k in range(variable.degree):
            step = (x - centres[k]) * polynomials[-1] - sizes[k] * polynomials[-2]
            polynomials.append(step / sizes[k + 1])
        return np.array(polynomials[2:])


@dataclass(frozen=True, eq=False)
class FormulaBasis:
    encoding: Encoding
    terms: tuple[tuple[tuple[_Coded, int], ...], ...]  # each factor, and its first column used

    @cached_property
    def count(self) -> int:
        return sum(
            prod(len(coded.suffixes) - first for coded, first in term) for term in self.terms
        )

    @property
    def names(self) -> list[str]:
        names = []
        for term in self.terms:
            own = [coded.names(first) for coded, first in term]
            names += [":".join(parts[::-1]) for parts in product(*own[::-1])]
        return distinct_names(names)

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        out = np.empty((self.count, len(inputs))) if out is None else out
        factors = {coded.variable.label: coded for term in self.terms for coded, _ in term}
        built = {label: coded.columns(self.encoding, inputs) for label, coded in factors.items()}
        place = 0
        for term in self.terms:
            blocks = (built[coded.variable.label][first:] for coded, first in term)
            block = reduce(lambda a, b: (b[:, None] * a).reshape(-1, len(inputs)), blocks)
            out[place : place + len(block)] = block
            place += len(block)
        return out

    def combine(self, inputs: Inputs, coefficients: Floats) -> Floats:
        parts = (coefficients @ columns for _, columns in expanded(self, inputs))
        return np.concatenate([np.empty(0), *parts])

    def state(self) -> StateDict:
        raise InputError("A formula's fit cannot be saved. Save the model that audit returns.")


def formula_basis(parsed: Parsed, rows: Rows, logical: Collection[str]) -> FormulaBasis:
    """The `logical` numbers hold true and false, which R codes as a factor."""
    variables = dict.fromkeys(variable for term in parsed.terms for variable in term)
    coded = {variable.label: _learn(variable, rows, logical) for variable in variables}
    earlier: list[set[str]] = [set()] * parsed.intercept
    terms = []
    for term in parsed.terms:
        labels, factors = {variable.label for variable in term}, []
        for factor in (coded[variable.label] for variable in term):
            # R drops a factor's first level only if the term without that factor came before.
            rest = labels - {factor.variable.label}
            spanned = any(rest <= other for other in earlier) if rest else set() in earlier
            factors.append((factor, int(factor.frequencies is not None and spanned)))
            if factor.frequencies is not None and not rest:
                earlier.append(set())
        earlier.append(labels)
        terms.append(tuple(factors))
    return FormulaBasis(rows.encoding, tuple(terms))


def _column_reader(encoding: Encoding, inputs: Inputs) -> Callable[[str], Floats]:
    def column(name: str) -> Floats:
        j = encoding.layout.number_names.index(name)
        return np.asarray(np.nan_to_num(inputs.numbers[j], nan=encoding.mean[j]))

    return column


def _numbers(variable: Variable, encoding: Encoding, inputs: Inputs) -> Floats:
    values: Floats = evaluate(variable.expression, _column_reader(encoding, inputs))
    if not (usable := np.abs(values) < 1e100 ** (1 / variable.degree)).all():
        at = int(np.argmin(usable))
        column = _column_reader(encoding, inputs)
        cells = ", ".join(
            f"{name} is {column(name)[at]:g}" for name in columns_in(variable.expression)
        )
        where = f" (row {inputs.row[at] + 1:,})" if isinstance(inputs, Chunk) else ""
        raise InputError(
            f"{variable.label} is undefined or too large where {cells}{where}. Change the term "
            "(log1p suits a column with zeros), or remove such rows."
        )
    return values


def _learn(variable: Variable, rows: Rows, logical: Collection[str]) -> _Coded:
    encoding, layout = rows.encoding, rows.encoding.layout
    if variable.expression in layout.category_names and variable.form in ("plain", "levels"):
        category = layout.category_names.index(str(variable.expression))
        names = tuple(map(level_name, layout.levels[category]))
        return _Coded(variable, names, encoding.frequencies[category])
    for name in columns_in(variable.expression):
        if name in layout.category_names:
            raise InputError(
                f"{variable.label} needs numbers, but {name!r} holds labels. Use it plainly."
            )
    if variable.form == "levels":
        return _number_as_levels(variable, rows)
    if variable.form == "plain" and variable.expression in logical:
        share = encoding.mean[layout.number_names.index(str(variable.expression))]
        shares = np.array([1 - share, share])
        return _Coded(variable, ("FALSE", "TRUE"), shares, np.arange(2.0), logical=True)
    if variable.form == "plain":
        return _Coded(variable, ("",))
    suffixes = tuple(str(k + 1) for k in range(variable.degree))
    if variable.form == "raw poly":
        return _Coded(variable, suffixes)
    x = _numbers(variable, encoding, rows.sample)
    if len(np.unique(x)) <= variable.degree:
        raise InputError(f"{variable.label} needs more distinct values than its degree. Lower it.")
    # The three-term recurrence of polynomials that are orthonormal on the training rows.
    repeats, recurrence = rows.n / len(x), np.zeros((2, variable.degree + 1))
    before, current = np.zeros_like(x), np.ones_like(x)
    for k in range(variable.degree + 1):
        recurrence[1, k] = np.sqrt(repeats * current @ current)
        current = current / recurrence[1, k]
        recurrence[0, k] = repeats * x @ current**2
        before, current = current, (x - recurrence[0, k]) * current - recurrence[1, k] * before
    return _Coded(variable, suffixes, values=recurrence)


def _number_as_levels(variable: Variable, rows: Rows) -> _Coded:
    j = rows.encoding.layout.number_names.index(str(variable.expression))

    def moments(values: Floats, weights: Floats) -> Floats:
        levels, index = np.unique(np.where(np.isnan(values), np.inf, values), return_inverse=True)
        if len(levels) > MAX_LEVELS:
            raise InputError(
                f"{variable.label} has more than {MAX_LEVELS:,} levels. Use the number."
            )
        return np.array([levels, np.bincount(index, weights)])

    levels, weights = rows.reduce(
        lambda chunk: moments(chunk.numbers[j], chunk.w),
        lambda a, b: moments(*np.hstack([a, b])),
        "Counting levels",
    )
    names = tuple(level_name(GAP_LEVEL) if level == np.inf else f"{level:.15g}" for level in levels)
    return _Coded(variable, names, weights / weights.sum(), levels)
