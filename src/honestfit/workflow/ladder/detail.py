"""A rung's coefficients, standard errors, fitted values and residuals, computed on request."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.arrays import Bools, Floats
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
        errors *= np.sqrt(solved.ols_rss / (solved.rows - solved.rank))
        return dict(zip(self.coef, where_defined(errors, self.identified), strict=True))

    @cached_property
    def loadings(self) -> Floats:
        """The reported coefficients as a linear map of y's coordinates on [constant, U]."""
        assert self.least_squares is not None
        fit = self.least_squares.fit
        constant = np.zeros((len(fit.centre) + 1, 1))
        constant[0] = np.sqrt(fit.mean_leverage)
        return self.reported(np.hstack([constant, self._with_intercept(fit.whitener)]))[1]

    @cached_property
    def identified(self) -> Bools:
        """Whether each coefficient is the same in every least-squares solution."""
        assert self.least_squares is not None
        fit = self.least_squares.fit
        if not fit.unidentified.size:
            return np.full(len(self.coef), fit.whitener.shape[0] == fit.whitener.shape[1])
        # Compared with how far arbitrary directions of the same length would move it.
        arbitrary = np.random.default_rng(0).normal(size=(len(fit.centre), 8))
        arbitrary /= np.linalg.norm(arbitrary, axis=0) * fit.lengths[:, None]
        moved, yardstick = (
            np.linalg.norm(self.reported(self._with_intercept(directions))[1], axis=1)
            for directions in (fit.unidentified, arbitrary)
        )
        return np.asarray(moved < 1e-7 * yardstick)

    def _with_intercept(self, directions: Floats) -> Floats:
        assert self.least_squares is not None
        return np.vstack([-self.least_squares.fit.centre @ directions, directions])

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
