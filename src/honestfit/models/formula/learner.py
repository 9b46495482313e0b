"""Least squares, or maximum likelihood, on the terms of the user's formula."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.formula.basis import FormulaBasis
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Model
from honestfit.models.cross_products import cell_grams
from honestfit.models.formula.families import GAUSSIAN, Family
from honestfit.models.formula.likelihood import FormulaLikelihood, first_guess, maximise_folds
from honestfit.models.formula.model import FormulaModel
from honestfit.models.linear.columns.system import ColumnSystem
from honestfit.models.linear.model import ColumnModel

_SOLVED: Shared["FormulaLearner", "SolvedFormula"] = Shared("solved formulas")
# The largest change in a row's linear predictor from one iteration to the next.
_SETTLED = 1e-7
DIVERGING = 0.1  # a row that is separated moves by about 1 in every iteration
_MOST_REWEIGHTINGS = 6


@dataclass(frozen=True, eq=False)
class SolvedFormula:
    """A formula's fit to all the rows, as a least-squares problem.

    For a generalised linear model, `system` holds the working response and weights of its last
    iteration, from which its errors and tests follow as they do for least squares.
    """

    system: ColumnSystem
    model: FormulaModel
    diverging: Floats | None = None  # the direction in which coefficients grow without end


@dataclass(frozen=True, eq=False)
class FormulaLearner:
    """An unpenalised regression on the columns of `basis`, in one of the families."""

    basis: FormulaBasis
    intercept: bool
    family: Family = GAUSSIAN

    @property
    def is_least_squares(self) -> bool:
        """Whether it is a linear regression of the target itself, as the rungs are."""
        return self.family is GAUSSIAN and not self.basis.offsets

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if self.is_least_squares and len(folds) > 1 and rows.encoding is self.basis.encoding:
            cell_grams(rows, self.basis)  # their sum then serves the fit to all rows
        solved = self.solved(rows)
        basis = solved.model.basis
        if self.family is GAUSSIAN:
            points = [_coefficients(fit.model) for fit in solved.system.fit(folds, 0.0)]
            return [Fit(FormulaModel(basis, GAUSSIAN, point)) for point in points]
        models = {rows.everything: solved.model}
        if rest := [fold for fold in folds if fold != rows.everything]:
            likelihood = FormulaLikelihood(basis, self.family, self.intercept)
            # A fit that diverges has not reached the optimum that frees the folds from their start.
            separated = solved.diverging is not None
            start = first_guess(rows, likelihood) if separated else solved.model.coefficients
            found = maximise_folds(rows, likelihood, start, [fold.train for fold in rest])
            for fold, point in zip(rest, found, strict=True):
                models[fold] = FormulaModel(basis, self.family, point)
        return [Fit(models[fold]) for fold in folds]

    def solved(self, rows: Rows) -> SolvedFormula:
        """Return the fit to all of `rows`."""
        known = rows.shared[_SOLVED]
        if self not in known:
            same_rows = rows.encoding is self.basis.encoding
            basis = self.basis if same_rows else self.basis.relearned(rows)
            solve = self._least_squares if self.family is GAUSSIAN else self._maximum_likelihood
            known[self] = solve(rows, basis)
        return known[self]

    def _least_squares(self, rows: Rows, basis: FormulaBasis) -> SolvedFormula:
        if basis.offsets:  # the working response at coefficients of 0 is y less the offset
            rows = rows.derived(
                FormulaModel(basis, GAUSSIAN, np.zeros(basis.count + 1)).working_rows
            )
        return self._solve(rows, basis)

    def _maximum_likelihood(self, rows: Rows, basis: FormulaBasis) -> SolvedFormula:
        """Run Newton's search, and finish it by iteratively reweighted least squares.

        Least squares has no ridge and keeps more digits. If the linear predictor does not settle
        under it, the likelihood has no maximum.
        """
        likelihood = FormulaLikelihood(basis, self.family, self.intercept)
        start = first_guess(rows, likelihood)
        (point,) = maximise_folds(rows, likelihood, start, [rows.everything.train])
        model = FormulaModel(basis, self.family, point)
        for _ in range(_MOST_REWEIGHTINGS):
            solved = self._solve(rows.derived(model.working_rows), basis)
            step = solved.model.coefficients - model.coefficients
            model = solved.model
            moved = _largest_value(rows, FormulaModel(basis, self.family, step))
            if moved < _SETTLED:
                break
        return SolvedFormula(solved.system, model, step if moved > DIVERGING else None)

    def _solve(self, rows: Rows, basis: FormulaBasis) -> SolvedFormula:
        system = ColumnSystem(rows, basis, intercept=self.intercept)
        coefficients = _coefficients(system.solution.model(0.0))
        return SolvedFormula(system, FormulaModel(basis, self.family, coefficients))


def _coefficients(model: Model) -> Floats:
    assert isinstance(model, ColumnModel)
    return np.append(model.intercept, model.coefficients)


def _largest_value(rows: Rows, model: FormulaModel) -> float:
    """Return the largest size of any row's linear predictor, without the offset."""
    return rows.reduce(
        lambda chunk: float(np.abs(model.terms(chunk)).max()), max, "Checking the fit"
    )
