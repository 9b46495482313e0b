"""A formula's coefficients in the user's units, with their errors, intervals and sizes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.evaluate.robust_errors import Sandwich, sandwich
from honestfit.features.formula.basis import FormulaBasis
from honestfit.features.interactions.terms import INTERCEPT
from honestfit.models.formula.families import GAUSSIAN
from honestfit.models.formula.learner import SolvedFormula
from honestfit.models.linear.columns.system import ColumnSolution
from honestfit.results.formulas import Coefficient, Ratio
from honestfit.workflow.ladder.detail import Detail, where_defined

_LARGEST_LOG_RATIO = 700.0  # a little more would overflow


class RobustEstimates(NamedTuple):
    """Linear combinations of the coefficients, with sandwich errors, 95% intervals and t tests."""

    estimate: Floats
    robust_se: Floats
    low: Floats
    high: Floats
    p_value: Floats
    defined: Bools  # whether the error can be estimated

    @classmethod
    def of(cls, robust: Sandwich, estimates: Floats, loadings: Floats) -> "RobustEstimates":
        errors, defined = robust.errors(loadings)
        margin, p_values = robust.critical_value * errors, robust.p_values(estimates, errors)
        return cls(estimates, errors, estimates - margin, estimates + margin, p_values, defined)


@dataclass(frozen=True, eq=False)
class FormulaDetail(Detail):
    """A formula's coefficients and errors. Its `least_squares` is never None."""

    solved: SolvedFormula

    @property
    def basis(self) -> FormulaBasis:
        return self.solved.model.basis

    @property
    def solution(self) -> ColumnSolution:
        return self.solved.system.solution

    @property
    def known_scale(self) -> bool:
        """Whether the family fixes the variance, so that none is estimated from the residuals."""
        return self.solved.model.family is not GAUSSIAN

    @property
    def noise_variance(self) -> float:
        return 1.0 if self.known_scale else super().noise_variance

    @cached_property
    def coef(self) -> dict[str, float]:
        names, values = self.reported(self.solved.model.coefficients)
        return dict(zip(names, values.tolist(), strict=True))

    def reported(self, values: Floats) -> tuple[list[str], Floats]:
        first = 0 if self.solution.has_intercept else 1
        return [INTERCEPT, *self.basis.names][first:], self.basis.in_user_units(values)[first:]

    @cached_property
    def robust(self) -> Sandwich | None:
        """The sandwich covariance, or None where the fit passes through every row."""
        if self.solution.rank >= self.rows.n:
            return None
        return sandwich(self.solved.system.rows, self.solution, known_scale=self.known_scale)

    def ratio(self, estimate: float, low: float | None, high: float | None) -> Ratio | None:
        """Return an effect as an odds ratio or a rate ratio, where the family has one."""
        if not self.known_scale or low is None or high is None:
            return None
        return Ratio(*np.exp(np.minimum([estimate, low, high], _LARGEST_LOG_RATIO)).tolist())


def coefficient_table(detail: FormulaDetail) -> tuple[Coefficient, ...]:
    """Return a row for each coefficient, under R's names."""
    table = []
    columns = zip(_robust_columns(detail), _standardized(detail), _vifs(detail), strict=True)
    for (term, estimate), (robust, standardized, vif) in zip(
        detail.coef.items(), columns, strict=True
    ):
        values = {"se": detail.se[term], **robust}
        why = "it rests on one row or group"
        if detail.se[term] is None:
            why, standardized = "the rows cannot identify this term", None
        row = Coefficient(
            term,
            estimate,
            **values,
            reasons={name: why for name, value in values.items() if value is None},
            standardized=standardized,
            vif=vif,
            ratio=detail.ratio(estimate, robust["low"], robust["high"]),
        )
        table.append(row)
    return tuple(table)


def _robust_columns(detail: FormulaDetail) -> list[dict[str, float | None]]:
    fields, robust = ("robust_se", "low", "high", "p_value"), detail.robust
    if robust is None:
        return [dict.fromkeys(fields) for _ in detail.coef]
    found = RobustEstimates.of(robust, np.array(list(detail.coef.values())), detail.loadings)
    columns = found.robust_se, found.low, found.high, found.p_value
    known = (where_defined(column, found.defined & detail.identified) for column in columns)
    return [dict(zip(fields, row, strict=True)) for row in zip(*known, strict=True)]


def _standardized(detail: FormulaDetail) -> list[float | None]:
    """Return the coefficients of a refit on z-scores, in which products are of the z-scores.

    Levels keep their 0/1 columns, and a linear predictor with a link keeps its scale.
    """
    spread = 1.0 if detail.known_scale else detail.rows.y_sd
    slopes = detail.basis.in_user_units(detail.solved.model.coefficients, per_sd=True)[1:]
    sizes = where_defined(slopes / (spread or 1.0), np.full(len(slopes), spread > 0))
    return [None, *sizes] if detail.solution.has_intercept else sizes


def _vifs(detail: FormulaDetail) -> list[float | None]:
    """Return the diagonal of the inverse of the correlation matrix of the slopes' estimates.

    That equals 1/(1 - R²) of each column on the others. It needs an intercept and full rank.
    """
    solution = detail.solution
    if not solution.has_intercept or not 1 < solution.rank == len(detail.coef):
        return [None] * len(detail.coef)
    loadings = detail.loadings[1:, 1:]
    inverse = np.linalg.inv(loadings / np.linalg.norm(loadings, axis=1, keepdims=True))
    return [None, *np.sum(inverse**2, axis=0).tolist()]
