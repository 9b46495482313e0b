"""The fitted neighbours: a metric, a kernel, and the training rows to krige from."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Ints, Singles
from honestfit.data.chunk import Inputs
from honestfit.features.scaling import Scaling
from honestfit.models.neighbours.kriging import KERNEL_PARAMETERS, Kriging
from honestfit.models.neighbours.search import NeighbourIndex
from honestfit.runtime.threads import ordered_map
from honestfit.state import State, StateDict, require

_SETS_AT_A_TIME, _ROWS_AT_A_TIME = 64, 2048


@dataclass(frozen=True, eq=False)
class Warp:
    """Bends each column by an increasing broken line, and then mixes the columns by a matrix."""

    heights: Floats  # (columns, knots), at evenly spaced knots
    reach: float  # the outer knots lie at ±reach
    matrix: Floats  # (columns, coordinates)

    def bent(self, columns: Singles) -> Singles:
        from honestfit.models.neighbours.warp_loops import bend

        return bend(columns, self.heights, self.reach)

    def points(self, columns: Singles) -> Singles:
        """Map rows of shape (rows, columns) to points of shape (rows, coordinates)."""
        return (self.bent(columns) @ self.matrix).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Support:
    """The rows that predictions are kriged from. The baseline and the target are standardised."""

    points: Singles  # (rows, coordinates)
    baseline: Singles
    residuals: Floats  # the target less `trust` times the baseline
    weights: Singles

    def krige(self, kernel: Floats, neighbours: Ints, points: Singles, baseline: Singles) -> Floats:
        """Return each query's expected residual. `neighbours` has shape (queries, count)."""
        predictions = np.empty(len(points))
        for start in range(0, len(points), _SETS_AT_A_TIME):
            queries = slice(start, start + _SETS_AT_A_TIME)
            # The query takes the place of a last, repeated neighbour.
            sets = np.column_stack([neighbours[queries], neighbours[queries, 0]]).T.copy()
            located, baselines = self.points.take(sets, axis=0), self.baseline[sets]
            located[-1], baselines[-1] = points[queries], baseline[queries]
            located = located.transpose(0, 2, 1).copy()
            kriging = Kriging(kernel, located, baselines, self.residuals[sets], self.weights[sets])
            predictions[queries] = kriging.predictions()
        return predictions


@dataclass(frozen=True, eq=False)
class NeighboursModel:
    """Predicts `trust` times a baseline (another model's prediction), plus a kriged residual.

    Without a baseline, the residual is the target's whole deviation from its mean.
    """

    scaling: Scaling
    chosen: Ints  # the scaled columns that are used; the baseline follows them
    warp: Warp
    kernel: Floats
    trust: float
    centre: float
    spread: float
    count: int  # of the neighbours of one prediction
    support: Support

    contains_rows: ClassVar[bool] = True

    @cached_property
    def _index(self) -> NeighbourIndex:
        return NeighbourIndex.of(self.support.points)

    def predict(self, inputs: Inputs, baseline: Floats | None = None) -> Floats:
        standard = (
            np.zeros(len(inputs)) if baseline is None else (baseline - self.centre) / self.spread
        )
        index = self._index

        def part(start: int) -> Floats:
            rows = slice(start, start + _ROWS_AT_A_TIME)
            # Far beyond the training rows, a local line in the baseline would only extrapolate.
            own = standard[rows].clip(*self._baseline_range).astype(np.float32)
            columns = self.scaling.apply(inputs.take(rows))[:, self.chosen]
            points = self.warp.points(np.ascontiguousarray(np.column_stack([columns, own])))
            kriged = self.support.krige(self.kernel, index.nearest(points, self.count), points, own)
            return np.asarray(self.trust * own + kriged + (standard[rows] - own))

        parts = ordered_map(part, range(0, len(inputs), _ROWS_AT_A_TIME))
        return self.centre + self.spread * np.concatenate([np.empty(0), *parts])

    @cached_property
    def _baseline_range(self) -> tuple[float, float]:
        return float(self.support.baseline.min()), float(self.support.baseline.max())

    def state(self) -> StateDict:
        return {
            "kind": "neighbours",
            "scaling": self.scaling.state(),
            "chosen": self.chosen,
            "heights": self.warp.heights,
            "reach": self.warp.reach,
            "matrix": self.warp.matrix,
            "kernel": self.kernel,
            "trust": self.trust,
            "centre": self.centre,
            "spread": self.spread,
            "count": self.count,
            "points": self.support.points,
            "baseline": self.support.baseline,
            "residuals": self.support.residuals,
            "weights": self.support.weights,
        }

    @classmethod
    def from_state(cls, state: State) -> "NeighboursModel":
        """Read a state, checking every shape, since the compiled loops check none."""
        scaling = Scaling.from_state(state.part("scaling"))
        chosen = state.ints("chosen", None, within=range(scaling.width))
        heights = state.floats("heights", len(chosen) + 1, None)
        matrix, reach = state.floats("matrix", len(heights), None), state.number("reach")
        points = state.floats("points", None, matrix.shape[1]).astype(np.float32)
        require(heights.shape[1] > 1 and reach > 0 and np.isfinite(points).all(), "metric")
        baseline, residuals, weights = (
            state.floats(key, len(points)) for key in ("baseline", "residuals", "weights")
        )
        return cls(
            scaling,
            chosen,
            Warp(heights, reach, matrix),
            state.floats("kernel", len(KERNEL_PARAMETERS)),
            state.number("trust"),
            state.number("centre"),
            state.number("spread"),
            state.integer("count", 1, min(len(points), 256)),
            Support(points, baseline.astype(np.float32), residuals, weights.astype(np.float32)),
        )
