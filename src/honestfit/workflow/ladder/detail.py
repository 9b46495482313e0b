"""A rung's coefficients, standard errors, fitted values and residuals, computed on request."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.evaluate import contrasts
from honestfit.features.interactions.design import Design
from honestfit.features.interactions.terms import in_user_units
from honestfit.features.rows import Rows
from honestfit.models.coefficients import coefficients
from honestfit.models.fitted import FittedModel
from honestfit.models.linear.columns.system import ColumnSolution


@dataclass(frozen=True, eq=False)
class Detail:
    """The parts of a regression that grow with its rows or terms, each computed when first used."""

    rows: Rows
    predictor: FittedModel
    least_squares: ColumnSolution | None  # None under a penalty, where errors would mislead

    @cached_property
    def coef(self) -> dict[str, float]:
        return coefficients(self.predictor.model)

    @cached_property
    def se(self) -> dict[str, float | None]:
        solved = self.least_squares
        if solved is None or solved.rank >= solved.rows:
            return dict.fromkeys(self.coef)
        errors = np.linalg.norm(self.loadings, axis=1)
        errors *= np.sqrt(self.noise_variance)
        return dict(zip(self.coef, where_defined(errors, self.identified), strict=True))

    @property
    def noise_variance(self) -> float:
        """The residual sum of squares over its degrees of freedom."""
        solved = self.least_squares
        assert solved is not None
        return solved.ols_rss / (solved.rows - solved.rank)

    @cached_property
    def loadings(self) -> Floats:
        """The reported coefficients as a linear map of y's coordinates on [constant, U]."""
        assert self.least_squares is not None
        return self.reported(contrasts.loadings(self.least_squares))[1]

    @cached_property
    def identified(self) -> Bools:
        """Whether each coefficient is the same in every least-squares solution."""
        assert self.least_squares is not None
        return contrasts.estimable(self.least_squares, lambda values: self.reported(values)[1])

    def reported(self, values: Floats) -> tuple[list[str], Floats]:
        """Return R's term names, and each column of `values` re-expressed for those terms."""
        assert self.least_squares is not None and isinstance(self.least_squares.basis, Design)
        return in_user_units(self.least_squares.basis, values)

    @cached_property
    def _fitted_and_truth(self) -> Floats:
        model = self.predictor.model
        return np.hstack([[model.predict(rows), rows.y] for rows in self.rows.stream.chunks()])

    @property
    def fitted(self) -> Floats:
        return np.array(self._fitted_and_truth[0])

    @property
    def residuals(self) -> Floats:
        return np.asarray(self._fitted_and_truth[1] - self._fitted_and_truth[0])

    def predict(self, data: Any) -> Floats:
        return self.predictor.predict(data)


def where_defined(values: Floats, defined: Bools) -> list[float | None]:
    return [value if known else None for value, known in zip(values.tolist(), defined, strict=True)]
