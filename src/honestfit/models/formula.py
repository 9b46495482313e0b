"""Least squares on the terms of the user's formula."""

from collections.abc import Sequence
from dataclasses import replace

from honestfit.design.formula import FormulaBasis
from honestfit.design.rows import Rows
from honestfit.frozen import frozen
from honestfit.models.base import Fit
from honestfit.models.column_system import ColumnSystem
from honestfit.splits.splits import Fold


@frozen
class FormulaLearner:
    basis: FormulaBasis
    intercept: bool

    def system(self, rows: Rows) -> ColumnSystem:
        if self not in rows.cache:
            basis = replace(self.basis, encoding=rows.encoding)
            rows.cache[self] = ColumnSystem(rows, basis, intercept=self.intercept)
        system: ColumnSystem = rows.cache[self]
        return system

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return self.system(rows).fit(folds, 0.0)
