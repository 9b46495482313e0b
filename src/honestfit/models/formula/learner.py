"""Least squares on the terms of the user's formula."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from honestfit.data.splits.folds import Fold
from honestfit.features.formula.basis import FormulaBasis
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit
from honestfit.models.linear.columns.system import ColumnSystem

_SYSTEMS: Shared["FormulaLearner", ColumnSystem] = Shared("solved formulas")


@dataclass(frozen=True, eq=False)
class FormulaLearner:
    basis: FormulaBasis
    intercept: bool

    def system(self, rows: Rows) -> ColumnSystem:
        systems = rows.shared[_SYSTEMS]
        if self not in systems:
            basis = replace(self.basis, encoding=rows.encoding)
            systems[self] = ColumnSystem(rows, basis, intercept=self.intercept)
        return systems[self]

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return self.system(rows).fit(folds, 0.0)
