"""The columns of R's `splines::bs` and `splines::ns`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from honestfit.arrays import Floats
from honestfit.state import State, StateDict, require

HIGHEST_SPLINE_DEGREE, MOST_KNOTS = 10, 200


@dataclass(frozen=True, eq=False)
class Spline:
    """A B-spline basis. A `natural` one is cubic, and straight beyond its boundary knots."""

    knots: Floats  # rising; the first and the last are the boundary knots
    degree: int
    natural: bool
    intercept: bool  # whether the first B-spline is kept, so that the columns span a constant

    @property
    def count(self) -> int:
        return int(self._curves.c.shape[1])

    def columns(self, x: Floats) -> Floats:
        """Return the basis at x, in shape (count, rows)."""
        if not self.natural:
            return np.asarray(self._curves(x).T)
        inside = np.clip(x, self.knots[0], self.knots[-1])
        columns = self._curves(inside)
        if (beyond := x != inside).any():
            slopes = self._curves(inside[beyond], nu=1)
            columns[beyond] += slopes * (x - inside)[beyond, None]
        return np.asarray(columns.T)

    @cached_property
    def _curves(self) -> Any:
        """All the columns as one vector-valued spline."""
        knots = np.pad(self.knots, self.degree, mode="edge")
        weights = np.eye(len(knots) - self.degree - 1)[:, 0 if self.intercept else 1 :]
        if self.natural:
            # R keeps the directions of a QR factorisation that have no curvature at either end.
            splines = scipy.interpolate.BSpline(knots, weights, self.degree)
            curvature = splines(self.knots[[0, -1]], nu=2)
            weights = weights @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        return scipy.interpolate.BSpline(knots, weights, self.degree)

    def state(self) -> StateDict:
        return {
            "knots": self.knots,
            "degree": self.degree,
            "natural": self.natural,
            "intercept": self.intercept,
        }

    @classmethod
    def from_state(cls, state: State) -> "Spline":
        knots = state.floats("knots", None)
        degree = state.integer("degree", 1, HIGHEST_SPLINE_DEGREE)
        require(2 <= len(knots) <= MOST_KNOTS + 2, "knot")
        return cls(knots, degree, state.flag("natural"), state.flag("intercept"))
