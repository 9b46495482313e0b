"""The terms of `y ~ .^k`: as a count, as columns, and as a kernel."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.basis import expanded, piece_slices
from honestfit.features.encoding import Encoding
from honestfit.features.interactions.kernel import product_kernels, symmetric_sums
from honestfit.options.models import HIGHEST_ORDER
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class Design:
    """Every product of up to `order` distinct predictors, without the intercept.

    Columns run: gap indicators, order 1, order 2, ..., each order sorted by its factors' places
    in `Encoding.codes`. So a lower rung is a leading block.
    """

    encoding: Encoding
    order: int
    gaps: bool = False  # add a 0/1 main effect for each number with gaps
    clamp: bool = False  # inside products, hold far-out numbers to their training range
    contrasts: bool = True  # L - 1 columns for L levels; the lasso needs all L

    @cached_property
    def blocks(self) -> list[slice]:
        return self.encoding.blocks(contrasts=self.contrasts)

    @cached_property
    def gap_count(self) -> int:
        return int(self.encoding.has_gaps.sum()) if self.gaps else 0

    @cached_property
    def count(self) -> int:
        widths = self.encoding.widths(contrasts=self.contrasts)
        return self.gap_count + sum(symmetric_sums(widths, self.order)[1:])

    def codes(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """Return the main effects, and the factors that products are made of."""
        main = self.encoding.codes(inputs, contrasts=self.contrasts)
        if self.clamp and self.order > 1 and self.encoding.outside_range(inputs).any():
            return main, self.encoding.codes(inputs, contrasts=self.contrasts, clamp=True)
        return main, main

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        """Return the transposed design matrix, of shape (count, rows)."""
        out = np.empty((self.count, len(inputs))) if out is None else out
        if self.gap_count:
            out[: self.gap_count] = self.encoding.gap_codes(inputs)
        if self.order == 0:
            return out
        main, factors = self.codes(inputs)
        terms = out[self.gap_count :]
        terms[: len(main)] = factors
        for factor, lower, place in self.products:
            np.multiply(terms[lower], factors[factor], out=terms[place])
        if main is not factors:
            terms[: len(main)] = main
        return out

    def combine(self, inputs: Inputs, coefficients: Floats) -> Floats:
        """Return `coefficients @ columns` without building the highest order, by far the widest.

        That order's part is Σⱼ factorⱼ · (row j of a matrix of its coefficients) @ (lower columns).
        """
        lower = replace(self, order=self.order - 1) if self.order > 1 else self
        highest = np.zeros((self.blocks[-1].stop if self.order > 1 else 0, lower.count))
        for factor, terms, place in self.products:
            if place.start + self.gap_count >= lower.count:
                highest[factor, self.gap_count :][terms] = coefficients[self.gap_count :][place]
        values = np.empty(len(inputs))
        for rows in piece_slices(lower, len(inputs)):
            piece = inputs.take(rows)
            columns = lower.columns(piece)
            values[rows] = coefficients[: lower.count] @ columns
            if len(highest):
                mains = slice(self.gap_count, self.gap_count + len(highest))
                if self.clamp:
                    columns[mains] = self.codes(piece)[1]
                values[rows] += np.einsum("ij,ij->j", highest @ columns, columns[mains])
        return values

    @cached_property
    def products(self) -> list[tuple[int, slice, slice]]:
        """The steps that build the products: a factor, the terms it multiplies, and their place.

        Each order is made by multiplying every factor with the previous order's terms in later
        predictors.
        """
        steps = []
        # Among the previous order's terms: where those of predictors after j begin, and all end.
        later = [block.stop for block in self.blocks]
        stop = place = self.blocks[-1].stop
        for _ in range(1, self.order):
            for j, block in enumerate(self.blocks):
                lower = slice(later[j], stop)
                if count := stop - later[j]:
                    for factor in range(block.start, block.stop):
                        steps.append((factor, lower, slice(place, place + count)))
                        place += count
                later[j] = place
            stop = place
        return steps

    def factors(self) -> list[tuple[int, ...]]:
        """Return the rows of `Encoding.codes` that each term multiplies, gap indicators aside."""
        terms: list[tuple[int, ...]] = [(factor,) for factor in range(self.blocks[-1].stop)]
        for factor, lower, _ in self.products:
            terms += [(factor, *rest) for rest in terms[lower]]
        return terms if self.order else []

    def correlate(self, inputs: Inputs, residual: Floats) -> Floats:
        """Return Xᵀr: every column's dot product with `residual`, or with each of its rows."""
        parts = (residual[..., rows] @ columns.T for rows, columns in expanded(self, inputs))
        return sum(parts, np.zeros((*residual.shape[:-1], self.count)))

    def kernels(self, left: Inputs, right: Inputs, lowest: int) -> Floats:
        """Return the kernel of two sets of rows at each order from `lowest` up.

        The kernel is `columns(left).T @ columns(right)`, but is computed without the columns.
        """
        left_main, left_factors = self.codes(left)
        right_main, right_factors = (
            (left_main, left_factors) if left is right else self.codes(right)
        )
        kernels = product_kernels(left_factors, right_factors, self.blocks, lowest, self.order)
        if left_main is not left_factors or right_main is not right_factors:
            kernels += left_main.T @ right_main - left_factors.T @ right_factors
        if self.gap_count:
            kernels += self.encoding.gap_codes(left).T @ self.encoding.gap_codes(right)
        return kernels

    def kernel(self, left: Inputs, right: Inputs) -> Floats:
        return np.asarray(self.kernels(left, right, self.order)[0])

    def state(self) -> StateDict:
        return {
            "kind": "interactions",
            "encoding": self.encoding.state(),
            "order": self.order,
            "gaps": self.gaps,
            "clamp": self.clamp,
            "contrasts": self.contrasts,
        }

    @classmethod
    def from_state(cls, state: State) -> "Design":
        return cls(
            Encoding.from_state(state.part("encoding")),
            state.integer("order", 0, HIGHEST_ORDER),
            gaps=state.flag("gaps"),
            clamp=state.flag("clamp"),
            contrasts=state.flag("contrasts"),
        )
