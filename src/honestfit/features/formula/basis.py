"""A formula's design matrix, and the way from its coefficients to those of R's `model.matrix`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, product
from math import prod

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.basis import expanded
from honestfit.features.encoding import Encoding
from honestfit.features.formula.coding import Coding, learn_codings
from honestfit.features.formula.expressions import Evaluator
from honestfit.features.formula.variables import Factor, Number, Variable, variable_from_state
from honestfit.features.interactions.terms import distinct_names
from honestfit.features.rows import Rows, Stream
from honestfit.state import State, StateDict, require


@dataclass(frozen=True)
class Term:
    """A product of variables.

    It is `centred` if the formula also has the intercept and every product of fewer of them.
    Only then does centring its variables leave the model as it is.
    """

    variables: tuple[int, ...]
    contrasts: tuple[bool, ...]  # for each: whether a factor's first level is left out
    centred: bool

    def state(self) -> StateDict:
        pairs = zip(self.variables, self.contrasts, strict=True)
        variables = [{"position": at, "contrasts": contrasts} for at, contrasts in pairs]
        return {"variables": variables, "centred": self.centred}

    @classmethod
    def from_state(cls, state: State, variable_count: int) -> "Term":
        parts = state.parts("variables")
        require(parts, "term")
        variables = tuple(part.integer("position", 0, variable_count - 1) for part in parts)
        return cls(
            variables, tuple(part.flag("contrasts") for part in parts), state.flag("centred")
        )


@dataclass(frozen=True, eq=False)
class FormulaBasis:
    """Standardised columns that span the same models as R's. `in_user_units` converts back."""

    encoding: Encoding
    codings: tuple[Coding, ...]
    terms: tuple[Term, ...]
    offsets: tuple[Number, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of the terms, and then the offsets."""
        return (*(coding.variable for coding in self.codings), *self.offsets)

    @cached_property
    def _widths(self) -> list[list[int]]:
        """The number of columns of each variable in each term."""
        return [[len(names) for names in self._names_in(term)] for term in self.terms]

    @cached_property
    def blocks(self) -> list[slice]:
        """Where each term lies among the columns."""
        edges = accumulate(map(prod, self._widths), initial=0)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def count(self) -> int:
        return sum(map(prod, self._widths))

    @property
    def names(self) -> list[str]:
        """R's names. Within a term, the first variable's columns change fastest."""
        return distinct_names(
            ":".join(parts[::-1])
            for term in self.terms
            for parts in product(*self._names_in(term)[::-1])
        )

    @property
    def labels(self) -> list[tuple[str, ...]]:
        """The labels of each term's variables."""
        return [tuple(self.codings[j].variable.label for j in t.variables) for t in self.terms]

    def columns_within(self, wider: "FormulaBasis") -> list[int] | None:
        """Return where these columns lie among those of `wider`, if it has them all in order."""
        theirs = dict(zip(wider._term_keys, wider.blocks, strict=True))
        if self.encoding is not wider.encoding or not set(self._term_keys) <= set(theirs):
            return None
        inside = [j for key in self._term_keys for j in range(theirs[key].start, theirs[key].stop)]
        return inside if inside == sorted(inside) else None

    @cached_property
    def _term_keys(self) -> list[Hashable]:
        """A key for each term. On the same rows, terms with equal keys have equal columns."""
        variables = [
            (c.variable.label, c.variable.expressions, c.standardize) for c in self.codings
        ]
        return [
            (tuple(variables[j] for j in term.variables), term.contrasts, term.centred)
            for term in self.terms
        ]

    def _names_in(self, term: Term) -> list[list[str]]:
        pairs = zip(term.variables, term.contrasts, strict=True)
        return [self.codings[variable].names(contrasts) for variable, contrasts in pairs]

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        """Return the transposed design matrix. A term is the row-wise product of its codes."""
        out = np.empty((self.count, len(inputs))) if out is None else out
        evaluator = Evaluator(self.encoding, inputs, strict=False)
        codes: dict[tuple[int, bool, bool], Floats] = {}
        for term, block in zip(self.terms, self.blocks, strict=True):
            columns = None
            for variable, contrasts in zip(term.variables, term.contrasts, strict=True):
                key = variable, contrasts, term.centred
                if key not in codes:
                    codes[key] = self.codings[variable].codes(evaluator, contrasts, term.centred)
                own = codes[key]
                if columns is not None:
                    own = (own[:, None] * columns).reshape(len(own) * len(columns), len(inputs))
                columns = own
            out[block] = columns
        return out

    def combine(self, inputs: Inputs, coefficients: Floats) -> Floats:
        parts = (coefficients @ columns for _, columns in expanded(self, inputs))
        return np.concatenate([np.empty(0), *parts])

    def offset(self, inputs: Inputs) -> Floats:
        """Return the part of each row's linear predictor that has no coefficient."""
        evaluator = Evaluator(self.encoding, inputs, strict=False)
        return sum((each.columns(evaluator)[0] for each in self.offsets), np.zeros(len(inputs)))

    def check(self, inputs: Inputs) -> None:
        """Refuse rows on which a term or an offset is undefined."""
        evaluator = Evaluator(self.encoding, inputs)
        for variable in self.variables:
            if isinstance(variable, Factor):
                variable.positions(evaluator)
            else:
                variable.columns(evaluator)

    def check_all(self, stream: Stream) -> None:
        """Apply `check` to every row of a stream."""
        stream.reduce(self.check, lambda *_: None, "Checking terms")

    def in_user_units(self, values: Floats, *, per_sd: bool = False) -> Floats:
        """Re-express coefficients for R's columns; with `per_sd`, for z-scores of the numbers.

        The rows of `values` are the intercept and the columns. Each code is an affine function of
        R's columns. Substituting it rescales the terms that hold its variable, and moves the offset
        to the same terms without that variable.
        """
        result = values.reshape(len(values), -1).copy()
        views: dict[tuple[int, ...], Floats] = {(): result[0]}
        holding: list[list[Term]] = [[] for _ in self.codings]
        for term, block, widths in zip(self.terms, self.blocks, self._widths, strict=True):
            shaped = result[1:][block].reshape(*widths[::-1], result.shape[1])
            views[term.variables] = shaped.T  # axes: values, then each variable in turn
            for variable in term.variables:
                holding[variable].append(term)
        for variable, coding in enumerate(self.codings):
            for term in holding[variable]:
                at = term.variables.index(variable)
                offset, slopes = coding.affine(term.contrasts[at], term.centred, per_sd)
                own = np.moveaxis(views[term.variables], at + 1, -1)
                if term.centred:
                    views[without(term.variables, variable)] += own @ offset
                own[...] = own @ slopes.T
        return result.reshape(values.shape)

    def relearned(self, rows: Rows) -> "FormulaBasis":
        """Return the same terms, centred and scaled by other rows."""
        variables = tuple(coding.variable for coding in self.codings)
        standardize = all(coding.standardize for coding in self.codings)
        codings = learn_codings(variables, rows, standardize)
        return replace(self, encoding=rows.encoding, codings=codings)

    def state(self) -> StateDict:
        return {
            "encoding": self.encoding.state(),
            "codings": [coding.state() for coding in self.codings],
            "terms": [term.state() for term in self.terms],
            "offsets": [each.state() for each in self.offsets],
        }

    @classmethod
    def from_state(cls, state: State) -> "FormulaBasis":
        codings = tuple(map(Coding.from_state, state.parts("codings")))
        terms = tuple(Term.from_state(part, len(codings)) for part in state.parts("terms"))
        found = [variable_from_state(part) for part in state.parts("offsets")]
        offsets = tuple(each for each in found if isinstance(each, Number))
        require(len(offsets) == len(found), "offset")
        return cls(Encoding.from_state(state.part("encoding")), codings, terms, offsets)


def without(variables: tuple[int, ...], left_out: int) -> tuple[int, ...]:
    """Return the variables of the term that remains when one is taken out of a product."""
    return tuple(each for each in variables if each != left_out)
