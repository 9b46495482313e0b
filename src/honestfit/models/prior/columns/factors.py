"""The functions of one predictor that the column form multiplies together.

A smooth factor is one column: a line, a curve or a gap's flag. A local factor has a column per
node, of which a row touches one (a level) or two (neighbouring hats). Every factor is linear
between its predictor's knots, so a row is located once and the rest is looking up tables.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from honestfit.arrays import Bools, Floats, Indices, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.features.ranks import Ranks
from honestfit.state import State, StateDict, require

CURVE_DEGREE = 4
SPLINE_INTERVALS = (4, 8, 16, 32, 64, 256)
PIECE_ROWS = 512
# Ranks alone would squeeze each tail into a point, so a position is partly the value itself.
_VALUE_SHARE = 0.25
# A position that correlates with the line by more than this adds nothing to it.
_SAME_AS_LINE = 0.97
_ROWS_PER_LONE_VALUE, _LIMIT_MARGIN = 4000, 0.25


@dataclass(frozen=True, eq=False)
class Located:
    """Each value's bin and its position within the bin, in shape (predictors, rows).

    Numbers come before categories.
    """

    bins: Indices
    along: Floats

    def __len__(self) -> int:
        return int(self.bins.shape[1])

    def take(self, rows: Bools | Ints) -> "Located":
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Located(self.bins.take(index, axis=1), self.along.take(index, axis=1))

    @cached_property
    def varies(self) -> Bools:
        """Say, for each predictor, whether these rows differ in it."""
        differs = (self.bins != self.bins[:, :1]) | (self.along != self.along[:, :1])
        return np.asarray(differs.any(axis=1))


class FactorValues(NamedTuple):
    """The values of every factor on a few rows. For hats, they are the upper node's share."""

    rows: slice
    values: Floats
    nodes: Indices


class _Factor(NamedTuple):
    kind: str
    table: Floats  # per bin: the value at its start, the rise over it, and its node
    size: int = 1
    corners: int = 0


@dataclass(frozen=True, eq=False)
class Factors:
    """All the factors of a table, with one entry for each in every array.

    Each predictor's factors run from coarse to fine. Factor 0 is the constant 1.
    """

    encoding: Encoding
    knots: tuple[Floats, ...]
    # A slope is a main effect and extends; a line is its twin in products, and is clamped.
    kinds: tuple[str, ...]  # constant, slope, gap, line, rank, curve, hats or levels
    predictor: Ints  # the row of `Located`
    sizes: Ints  # nodes
    corners: Ints  # nodes that a row touches; 0 for a smooth factor
    edges: Ints  # where each factor's bins are in `table`
    table: Floats

    @classmethod
    def learn(cls, encoding: Encoding, sample: Inputs) -> "Factors":
        """Make every predictor's factors from the sample, without looking at the target."""
        ranks = Ranks.learn(sample)
        knots, each = [], []
        for j, (seen, rank) in enumerate(zip(ranks.knots, ranks.ranks, strict=True)):
            gaps = bool(encoding.has_gaps[j])
            if not encoding.sd[j] > 0:
                knots.append(np.array([0.0, 1.0]))
                each.append(_gap_flag(2) if gaps else [])
                continue
            low, high = encoding.low[j], encoding.high[j]
            values = np.sort(sample.numbers[j][~np.isnan(sample.numbers[j])])
            limits = _winsorizing_limits(values, low, high)
            own = np.unique(np.r_[low, seen.clip(low, high), limits, high])
            slope = _through((own - encoding.mean[j]) / encoding.sd[j])
            mains = [_Factor("slope", slope), *(_gap_flag(len(own)) if gaps else [])]
            shapes = _shapes(
                own.clip(*limits), np.interp(own, seen, rank), _masses(values, own), gaps
            )
            knots.append(own)
            each.append(mains + shapes)
        each += [_of_category(frequencies) for frequencies in encoding.frequencies]
        flat = [_Factor("constant", np.empty((0, 3))), *(f for own in each for f in own)]
        return cls(
            encoding,
            tuple(knots),
            tuple(factor.kind for factor in flat),
            np.array([-1, *(j for j, own in enumerate(each) for _ in own)]),
            np.array([factor.size for factor in flat]),
            np.array([factor.corners for factor in flat]),
            np.cumsum([0, *(len(factor.table) for factor in flat)]),
            np.concatenate([factor.table for factor in flat]),
        )

    @cached_property
    def names(self) -> list[str]:
        """Return the predictor that each row of `Located` stands for."""
        return [*self.encoding.layout.number_names, *self.encoding.layout.category_names]

    def of_kind(self, *kinds: str) -> list[int]:
        return [f for f, kind in enumerate(self.kinds) if kind in kinds]

    def only(self, wanted: Iterable[int]) -> "Factors":
        """Keep the numbering, but neither store nor evaluate any other factor than these."""
        kept, lengths = np.zeros(len(self.kinds), dtype=bool), np.diff(self.edges)
        kept[list(wanted)] = True
        edges = np.r_[0, np.cumsum(lengths * kept)]
        return replace(self, edges=edges, table=self.table[np.repeat(kept, lengths)])

    def locate(self, inputs: Inputs) -> Located:
        """Find the bin of every value of these rows."""
        from honestfit.models.prior.columns import block_loops

        shape = len(self.names), len(inputs)
        bins, along = np.empty(shape, dtype=np.uint32), np.zeros(shape)
        gaps = np.where(self.encoding.has_gaps, np.nan, self.encoding.mean)
        for j, knots in enumerate(self.knots):
            numbers = np.array(inputs.numbers[j])
            block_loops.locate(numbers, np.array(knots), gaps[j], bins[j], along[j])
        bins[len(self.knots) :] = inputs.codes + 1
        return Located(bins, along)

    def pieces(self, located: Located) -> Iterator[FactorValues]:
        """Yield the factors' values a few rows at a time. Each piece overwrites the last."""
        from honestfit.models.prior.columns import block_loops

        extends = np.array([kind == "slope" for kind in self.kinds])
        layout = self.predictor, self.corners, extends, self.edges, self.table
        values = np.empty((0, 0))
        for first in range(0, len(located), PIECE_ROWS):
            shape = len(self.kinds), min(PIECE_ROWS, len(located) - first)
            if values.shape != shape:
                values, nodes = np.empty(shape), np.empty(shape, dtype=np.uint32)
                values[0], nodes[0] = 1.0, 0
            block_loops.evaluate(located.bins, located.along, first, *layout, values, nodes)
            yield FactorValues(slice(first, first + shape[1]), values, nodes)

    def state(self) -> StateDict:
        return {
            "encoding": self.encoding.state(),
            "numbers": [{"knots": knots} for knots in self.knots],
            "kinds": self.kinds,
            "predictor": self.predictor,
            "sizes": self.sizes,
            "corners": self.corners,
            "edges": self.edges,
            "table": self.table,
        }

    @classmethod
    def from_state(cls, state: State) -> "Factors":
        """Read the factors, checking every index, because the compiled loops check none."""
        encoding, kinds = Encoding.from_state(state.part("encoding")), state.texts("kinds")
        knots = [part.floats("knots", None) for part in state.parts("numbers", len(encoding.mean))]
        bins = [*map(len, knots), *(len(levels) + 1 for levels in encoding.layout.levels)]
        require(min(bins) > 1 and all((np.diff(own) > 0).all() for own in knots), "knot")
        table = state.floats("table", None, 3)
        predictor = state.ints("predictor", len(kinds), within=range(-1, len(bins)))
        sizes = state.ints("sizes", len(kinds), within=range(1, 2**24))
        corners = state.ints("corners", len(kinds), within=range(3))
        edges = state.ints("edges", len(kinds) + 1, within=range(len(table) + 1))
        require(edges[0] == edges[1] and sizes[0] == 1 and corners[0] == 0, "constant")
        for f in np.flatnonzero(np.diff(edges)):
            nodes, j = table[edges[f] : edges[f + 1], 2], predictor[f]
            require(j >= 0 and len(nodes) == bins[j], "table")
            if corners[f] and j < len(knots):  # a row between knots may touch the next node too
                nodes = np.append(
                    nodes[:-1] + 1,
                    nodes[-1] + corners[f] - 1 if encoding.has_gaps[j] else nodes[:-1],
                )
            require(corners[f] < 2 or j < len(knots), "table")
            require(table[edges[f] : edges[f + 1], 2].min() >= 0 and nodes.max() < sizes[f], "node")
        return cls(encoding, tuple(knots), kinds, predictor, sizes, corners, edges, table)


def _through(heights: Floats) -> Floats:
    """Return the table of a smooth factor with these heights at the knots, and 0 for a gap."""
    table = np.zeros((len(heights), 3))
    table[:-1, 0], table[:-1, 1] = heights[:-1], np.diff(heights)
    return table


def _gap_flag(knots: int) -> list[_Factor]:
    table = np.zeros((knots, 3))
    table[-1, 0] = 1.0
    return [_Factor("gap", table)]


def _winsorizing_limits(seen: Floats, low: float, high: float) -> tuple[float, float]:
    """Return the range of the sorted values, less any that lies alone far beyond the rest."""
    lone = max(2, len(seen) // _ROWS_PER_LONE_VALUE)
    if len(seen) < 50 * lone or seen[lone] == seen[-1 - lone]:
        return low, high
    margin = _LIMIT_MARGIN * (seen[-1 - lone] - seen[lone])
    return max(low, seen[lone] - margin), min(high, seen[-1 - lone] + margin)


def _shapes(winsorized: Floats, rank: Floats, mass: Floats, gaps: bool) -> list[_Factor]:
    """Return a number's line, curves and hats. Unlike its slope, they are flat past the limits."""
    value = (winsorized - winsorized[0]) / (winsorized[-1] - winsorized[0])
    line = _orthonormal(np.vander(value, 2, increasing=True), mass)[:, 1]
    factors = [_Factor("line", _through(line))]
    if len(line) == 2:
        return factors
    # The last term keeps the positions of knots that the sample missed apart.
    position = (1 - _VALUE_SHARE) * rank + _VALUE_SHARE * value + 1e-9 * np.arange(len(rank))
    position = (position - position[0]) / (position[-1] - position[0])
    powers = np.vander(2 * position - 1, min(CURVE_DEGREE + 1, len(line)), increasing=True)
    curves = _orthonormal(powers, mass)
    straight = _orthonormal(np.c_[powers[:, 0], line, powers[:, 2:]], mass)
    if mass @ (curves[:, 1] * straight[:, 1]) > _SAME_AS_LINE:
        curves = straight
    else:
        factors.append(_Factor("rank", _through(curves[:, 1])))
    factors += [_Factor("curve", _through(curve)) for curve in curves.T[2:]]
    for intervals in SPLINE_INTERVALS:
        if len(line) <= min(1.5 * intervals + 1, SPLINE_INTERVALS[-2]):
            # So few values that each has its own node, and a row touches only the nearest.
            table = np.zeros((len(line), 3))
            table[:, 2] = np.r_[np.arange(len(line) - 1), len(line)]
            return [*factors, _Factor("linear_bsplines", table, len(line) + gaps, 1)]
        factors.append(_linear_bsplines(position, intervals, gaps))
        if len(line) <= intervals + 1:
            break
    return factors


def _masses(values: Floats, knots: Floats) -> Floats:
    """Return the share of the sorted values that is nearest to each knot, kept above 0."""
    below = np.searchsorted(values, (knots[1:] + knots[:-1]) / 2)
    counts = np.diff(np.r_[0, below, len(values)]) + 0.01
    return np.asarray(counts / counts.sum())


def _orthonormal(columns: Floats, mass: Floats) -> Floats:
    root = np.sqrt(mass)[:, None]
    basis, triangle = np.linalg.qr(columns * root)
    return np.asarray(basis * np.where(np.diag(triangle) < 0, -1, 1) / root)


def _linear_bsplines(position: Floats, intervals: int, gaps: bool) -> _Factor:
    """Return hat functions that peak at the knots nearest to evenly spaced positions.

    A gap has its own node.
    """
    nearest = np.interp(np.linspace(0, 1, intervals + 1), position, np.arange(len(position)))
    peaks = np.unique(nearest.round().astype(np.int64))
    table = _through(np.interp(position, position[peaks], np.arange(len(peaks))))
    table[:-1, 2] = np.searchsorted(peaks, np.arange(len(position) - 1), side="right") - 1
    table[:, 0] -= table[:, 2]
    table[-1, 2] = len(peaks)
    return _Factor("linear_bsplines", table, len(peaks) + 2 * gaps, 2)


def _of_category(frequencies: Floats) -> list[_Factor]:
    """Return a category's factors.

    Bin 0 is an unseen level. Its node never has a column, so it gets the prior's mean.
    """
    present = np.flatnonzero(frequencies)
    table = np.zeros((len(frequencies) + 1, 3))
    if len(present) < 2:
        return []
    if len(present) == 2:
        odds = np.sqrt(frequencies[present[0]] / frequencies[present[1]])
        table[present + 1, 0] = -1 / odds, odds
        return [_Factor("slope", table), _Factor("line", table)]
    table[present + 1, 2] = 1 + np.arange(len(present))
    return [_Factor("levels", table, len(present) + 1, 1)]
