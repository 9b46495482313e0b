"""Prediction intervals: a model of the noise's size, calibrated on out-of-fold residuals."""

import math
from numbers import Real

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Chunk, Inputs
from honestfit.design.encoding import Encoding
from honestfit.errors import InputError
from honestfit.frozen import frozen

_KNOTS = 5
_WIDEST_CODES = 400  # wider encodings model the noise from the prediction alone
_PENALTIES = (1e9, 300.0, 30.0, 3.0)
_PARTS, _STEPS, _OUTLYING = 4, 8, 6.0
_STORED_ERRORS = 4000


@frozen
class Noise:
    knots: Floats  # of the prediction
    coefficients: Floats  # of the log of the typical error
    errors: Floats  # sorted sizes of out-of-fold residuals, each over its typical size

    @classmethod
    def calibrate(cls, encoding: Encoding, rows: Chunk, residuals: Floats) -> "Noise":
        predicted, sizes = rows.y - residuals, np.abs(residuals)
        knots = np.unique(np.quantile(predicted, np.linspace(0.02, 0.98, _KNOTS)))
        features = _features(encoding, knots, rows, predicted)
        sizes = np.maximum(sizes, 1e-3 * sizes.mean() + 1e-300)
        # The sizes are themselves predicted out of fold, or the intervals would be too narrow.
        part = np.unique(rows.cell, return_inverse=True)[1] % _PARTS
        held_out = np.full((len(_PENALTIES), len(sizes)), math.log(sizes.mean()))
        for tested in (part == each for each in np.unique(part) if (part != each).any()):
            fitted = _fit_sizes(features[:, ~tested], sizes[~tested])
            held_out[:, tested] = fitted @ features[:, tested]
        best = int(np.argmin(np.sum(sizes * np.exp(-held_out) + held_out, axis=1)))
        errors = np.sort(np.abs(residuals) * np.exp(-held_out[best]))
        kept = np.linspace(0, len(errors) - 1, min(len(errors), _STORED_ERRORS)).round()
        return cls(knots, _fit_sizes(features, sizes)[best], errors[kept.astype(int)])

    def quantiles(self, level: float) -> Floats:
        """Conformal bounds, in typical errors."""
        if not isinstance(level, Real) or not 0 < float(level) < 1:
            raise InputError(f"--interval must be between 0 and 1, such as 0.9, not {level}.")
        count = len(self.errors)
        if not (beyond := math.floor((count + 1) * (1 - level) + 1e-9)):
            most = math.floor(1000 * count / (count + 1)) / 1000
            raise InputError(
                f"The model's {count:,} held-out errors cannot calibrate a {level:g} interval. "
                f"Ask for --interval {most:g} or less."
            )
        return np.asarray(self.errors[-beyond] * np.array([-1.0, 1.0]))

    def bounds(self, encoding: Encoding, inputs: Inputs, predicted: Floats, level: float) -> Floats:
        """Shape (2, rows)."""
        size = np.exp(self.coefficients @ _features(encoding, self.knots, inputs, predicted))
        return predicted + np.outer(self.quantiles(level), size)


def _features(encoding: Encoding, knots: Floats, inputs: Inputs, predicted: Floats) -> Floats:
    """A constant, ramps between the knots of the prediction, and bounded predictor codes."""
    ramps = (predicted - knots[:-1, None]) / np.diff(knots)[:, None]
    parts = [np.ones((1, len(inputs))), 2 * np.clip(ramps, 0, 1) - 1]
    if sum(encoding.widths()) <= _WIDEST_CODES:
        parts.append(np.clip(encoding.standardised.codes(inputs, clamp=True), -3, 3))
    return np.vstack(parts)


def _fit_sizes(features: Floats, sizes: Floats) -> Floats:
    """Gamma regression with a log link at each penalty, by steps that outliers cannot throw."""
    ridge = np.outer(_PENALTIES, np.arange(len(features)) > 0)
    inverses = np.linalg.inv(features @ features.T + ridge[:, None] * np.eye(len(features)))
    coefficients = np.zeros_like(ridge)
    coefficients[:, 0] = math.log(sizes.mean())
    for _ in range(_STEPS):
        ratios = np.minimum(sizes * np.exp(-coefficients @ features), _OUTLYING)
        slope = (ratios - 1) @ features.T - ridge * coefficients
        coefficients += 0.7 * (inverses @ slope[..., None])[..., 0]
    return coefficients
