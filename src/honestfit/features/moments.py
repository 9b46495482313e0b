"""Mergeable moments of the columns, and the z-scores and the encoding that follow from them."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats, Ints, differ
from honestfit.features.encoding import Encoding
from honestfit.features.layout import Layout


@dataclass(frozen=True, eq=False)
class ColumnMoments:
    """The weighted mean, sum of squares and range of each column, leaving out gaps."""

    count: Ints
    weight: Floats
    mean: Floats
    squares: Floats  # about the mean
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats, w: Floats) -> "ColumnMoments":
        """Summarise `values`, of shape (columns, rows), with weights `w`."""
        low = np.fmin.reduce(values, axis=1, initial=np.inf)
        high = np.fmax.reduce(values, axis=1, initial=-np.inf)
        count, weight = np.full(len(values), len(w)), np.full(len(values), w.sum())
        gaps = np.isnan(values)
        if any_gaps := gaps.any():
            count, weight = count - gaps.sum(axis=1), ~gaps @ w
            values = np.where(gaps, 0.0, values)
        # An overflow leaves a sum that is not finite, which the survey refuses by name.
        with np.errstate(over="ignore", invalid="ignore"):
            mean = values @ w / np.where(count > 0, weight, 1)
            centred = values - mean[:, None]
            if any_gaps:
                centred[gaps] = 0
            return cls(count, weight, mean, np.square(centred, out=centred) @ w, low, high)

    def merge(self, later: "ColumnMoments") -> "ColumnMoments":
        """Combine two sets of rows by the pairwise update of Chan, Golub and LeVeque."""
        weight = self.weight + later.weight
        share = later.weight / np.where(weight > 0, weight, 1)
        difference = later.mean - self.mean
        with np.errstate(over="ignore", invalid="ignore"):
            squares = self.squares + later.squares + difference * self.weight * share * difference
        return ColumnMoments(
            self.count + later.count,
            weight,
            self.mean + difference * share,
            squares,
            np.minimum(self.low, later.low),
            np.maximum(self.high, later.high),
        )

    def select(self, columns: list[int]) -> "ColumnMoments":
        return ColumnMoments(*(values[columns] for values in vars(self).values()))

    @property
    def varies(self) -> Bools:
        """Whether each column's values differ by more than rounding error."""
        with np.errstate(over="ignore"):
            return np.asarray(differ(self.low, self.high))

    @property
    def sd(self) -> Floats:
        """The standard deviations with divisor n - 1, or exactly 0 for a constant."""
        variance = self.squares / np.where(self.count > 0, self.weight, 1)
        variance *= _bessel(self.weight, self.count)
        return np.where(self.varies, np.sqrt(variance), 0.0)


def z_scores(values: Floats, w: Floats | None = None) -> Floats:
    """Give each of (columns, rows) a weighted mean of 0 and a weighted mean square of 1.

    Gaps are left out of both means. They then become 0, as does a column that is constant.
    """
    moments = ColumnMoments.of(values, np.ones(values.shape[1]) if w is None else w)
    spread = np.sqrt(moments.squares / np.where(moments.count > 0, moments.weight, 1))
    scores = values - moments.mean[:, None]
    scores /= np.where(moments.varies & (spread > 0), spread, np.inf)[:, None]
    scores[np.isnan(scores)] = 0
    return scores


def _bessel(weight: Floats | float, count: Ints | int) -> Floats:
    """Return Bessel's factor n/(n - 1), where whole-number weights count as repeated rows."""
    size = np.maximum(np.maximum(weight, count), 2.0)
    return np.asarray(size / (size - 1))


def learn_encoding(
    layout: Layout,
    numbers: ColumnMoments,
    level_weights: list[Floats],
    rows: int,
    standardize: bool,
) -> Encoding:
    """Build the encoding from the numbers' moments and the total weight of each level."""
    frequencies = [weights / weights.sum() for weights in level_weights]
    level_sd = [
        float(np.sqrt(shares @ (1 - shares) * _bessel(weights.sum(), rows)))
        for shares, weights in zip(frequencies, level_weights, strict=True)
    ]
    seen = numbers.count > 0
    return Encoding(
        layout=layout,
        standardize=standardize,
        mean=numbers.mean,
        sd=numbers.sd,
        low=np.where(seen, numbers.low, 0.0),
        high=np.where(seen, numbers.high, 0.0),
        has_gaps=seen & (numbers.count < rows),
        frequencies=tuple(frequencies),
        level_sd=tuple(level_sd),
    )
