"""Predictors as bounded columns of similar spread, for models that use distances or gradients."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.layout import Layout
from honestfit.state import State, StateDict, require

_MOST_KNOTS, _FEWEST_ROWS_PER_KNOT = 64, 3
_MOST_LEVELS, _FEWEST_ROWS_PER_LEVEL = 48, 3  # for the levels of a category that get an indicator
_SOFT_LIMIT = 3.0  # the bound L of a softly clipped z-score, z / sqrt(1 + z²/L²)
_BEYOND = np.array([0.5, 1.5, 4.0, 12.0])  # the extra knots on each side, in standard deviations


@dataclass(frozen=True, eq=False)
class Scaling:
    """Maps each number through an increasing broken line, and marks gaps and common levels.

    A number's score is the mean of its standardised rank and its softly clipped z-score, so a long
    tail neither crowds the other rows together nor loses its own spacing. A gap scores 0. The
    columns are the numbers' scores, then the indicators of gaps, and then those of levels.
    """

    knots: tuple[Floats, ...]  # for each numeric predictor
    scores: tuple[Floats, ...]  # at the knots
    gapped: Ints  # the numeric predictors that have an indicator of gaps
    levels: Ints  # (2, indicators): the categorical predictor and the level that each marks

    @staticmethod
    def most_columns(layout: Layout) -> int:
        """Return the number of columns to expect, not counting indicators of gaps."""
        return len(layout.numeric) + sum(min(len(each), _MOST_LEVELS) for each in layout.levels)

    @classmethod
    def learn(cls, inputs: Inputs) -> "Scaling":
        lines = [_broken_line(values[~np.isnan(values)]) for values in inputs.numbers]
        levels = [
            (j, level) for j, codes in enumerate(inputs.codes) for level in _common_levels(codes)
        ]
        return cls(
            tuple(knots for knots, _ in lines),
            tuple(scores for _, scores in lines),
            np.flatnonzero(np.isnan(inputs.numbers).any(axis=1)),
            np.array(levels, dtype=np.int64).reshape(-1, 2).T,
        )

    @property
    def width(self) -> int:
        return len(self.knots) + len(self.gapped) + int(self.levels.shape[1])

    @property
    def many_valued(self) -> Ints:
        """The numeric predictors that have more than three knots within their range."""
        return np.flatnonzero([len(knots) > 2 * len(_BEYOND) + 3 for knots in self.knots])

    def apply(self, inputs: Inputs) -> NDArray[np.float32]:
        """Return the columns, of shape (rows, width)."""
        columns = np.empty((self.width, len(inputs)), dtype=np.float32)
        numbers, gaps, levels = np.split(columns, np.cumsum([len(self.knots), len(self.gapped)]))
        for j, values in enumerate(inputs.numbers):
            numbers[j] = np.interp(values, self.knots[j], self.scores[j])
        missing = np.isnan(inputs.numbers)
        numbers[missing] = 0
        gaps[:] = missing[self.gapped]
        for indicator, (j, level) in zip(levels, self.levels.T, strict=True):
            indicator[:] = inputs.codes[j] == level
        return np.ascontiguousarray(columns.T)

    def state(self) -> StateDict:
        return {
            "sizes": np.array([len(knots) for knots in self.knots], dtype=np.int64),
            "knots": np.concatenate([np.empty(0), *self.knots]),
            "scores": np.concatenate([np.empty(0), *self.scores]),
            "gapped": self.gapped,
            "levels": self.levels,
        }

    @classmethod
    def from_state(cls, state: State) -> "Scaling":
        sizes = state.ints("sizes", None, within=range(1, 2**31))
        knots, scores = (
            tuple(np.split(state.floats(key, int(sizes.sum())), np.cumsum(sizes))[:-1])
            for key in ("knots", "scores")
        )
        require(all(np.isfinite(each).all() for each in knots + scores), "knot")
        gapped = state.ints("gapped", None, within=range(len(sizes)))
        return cls(knots, scores, gapped, state.ints("levels", 2, None, within=range(2**31)))


def _broken_line(values: Floats) -> tuple[Floats, Floats]:
    """Return knots and their scores. Knots are means of several rows, so they reveal no row."""
    if not len(values) or not np.ptp(values):
        return np.zeros(1), np.zeros(1)
    ordered = np.sort(values)
    mean, sd = ordered.mean(), ordered.std()
    count = np.clip(len(ordered) // _FEWEST_ROWS_PER_KNOT, 2, _MOST_KNOTS)
    edges = np.linspace(0, len(ordered), count + 1).astype(int)
    # Rounding makes the slices of one repeated value give one knot.
    z = (np.add.reduceat((ordered - mean) / sd, edges[:-1]) / np.diff(edges)).round(9)
    z, slice_of = np.unique(z, return_inverse=True)
    ranks = np.bincount(slice_of, (np.arange(count) + 0.5) / count) / np.bincount(slice_of)
    # Beyond the outer knots the rank stays put, while the z-score goes on towards its limit.
    z = np.concatenate([z[0] - _BEYOND[::-1], z, z[-1] + _BEYOND])
    ranks = np.pad(ranks, len(_BEYOND), mode="edge")
    clipped = z / np.sqrt(1 + (z / _SOFT_LIMIT) ** 2)
    standardised_ranks = (ranks - 0.5) * np.sqrt(12)  # a uniform has variance 1/12
    return mean + sd * z, (clipped + standardised_ranks) / 2


def _common_levels(codes: Ints) -> list[int]:
    counts = np.bincount(codes[codes >= 0])
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return [int(level) for level in common if counts[level] >= _FEWEST_ROWS_PER_LEVEL]
