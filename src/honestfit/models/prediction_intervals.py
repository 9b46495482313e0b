"""Prediction intervals: a model of the noise's size, calibrated on out-of-fold residuals."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.rows import Rows
from honestfit.models.few_units import widening
from honestfit.state import State, StateDict, require

_KNOTS = 5
_WIDEST_CODES = 400  # wider encodings model the noise from the prediction alone
_PENALTIES = (1e9, 300.0, 30.0, 3.0)
_PARTS, _STEPS, _OUTLYING = 4, 8, 6.0
_STORED_ERRORS = 4000
_CODE_LIMIT = 3.0  # standard deviations, beyond which a predictor changes the noise no further


@dataclass(frozen=True, eq=False)
class IntervalModel:
    """Normalised conformal intervals, whose two ends are calibrated separately."""

    knots: Floats  # of the prediction
    coefficients: Floats  # of the log of the typical error
    errors: Floats  # sorted out-of-fold residuals, each over its typical size
    signed: bool = True  # or else `errors` holds only their sizes, and intervals are symmetric
    floor: float = -math.inf  # of the lower end, for a row inside the training range
    code_limit: float = _CODE_LIMIT

    @classmethod
    def calibrate(cls, encoding: Encoding, rows: Chunk, residuals: Floats) -> "IntervalModel":
        """Learn the size of these out-of-fold residuals, and their distribution given that size."""
        predicted, sizes = rows.y - residuals, np.abs(residuals)
        knots = np.unique(np.quantile(predicted, np.linspace(0.02, 0.98, _KNOTS)))
        features = _ramps(knots, predicted)
        if sum(encoding.widths()) <= _WIDEST_CODES:
            features = np.vstack([features, _bounded_codes(encoding, rows, _CODE_LIMIT)])
        sizes = np.maximum(sizes, 1e-3 * sizes.mean() + 1e-300)
        # The sizes are themselves predicted out of fold, or the intervals would be too narrow.
        part = np.unique(rows.cell, return_inverse=True)[1] % _PARTS
        held_out = np.full((len(_PENALTIES), len(sizes)), math.log(sizes.mean()))
        for tested in (part == each for each in np.unique(part) if (part != each).any()):
            fitted = _fit_sizes(features[:, ~tested], sizes[~tested])
            held_out[:, tested] = fitted @ features[:, tested]
        best = int(np.argmin(np.sum(sizes * np.exp(-held_out) + held_out, axis=1)))
        errors = np.sort(residuals * np.exp(-held_out[best]))
        kept = np.linspace(0, len(errors) - 1, min(len(errors), _STORED_ERRORS)).round()
        return cls(knots, _fit_sizes(features, sizes)[best], errors[kept.astype(int)])

    def quantiles(self, level: float) -> Floats:
        """Return the two ends, in typical errors from the prediction, which lies between them.

        Each end leaves out half of the rest. Where the errors are too few for that, the interval
        is symmetric.
        """
        _check_level(level)
        count = len(self.errors)
        if not (beyond := math.floor((count + 1) * (1 - level) + 1e-9)):
            most = math.floor(1000 * count / (count + 1)) / 1000
            raise InputError(
                f"The model's {count:,} held-out errors cannot calibrate a {level:g} interval. "
                f"Ask for --interval {most:g} or less."
            )
        if self.signed and (each_side := beyond // 2):
            return np.array([min(self.errors[each_side - 1], 0), max(self.errors[-each_side], 0)])
        return np.asarray(np.sort(np.abs(self.errors))[-beyond] * np.array([-1.0, 1.0]))

    def bounds(self, encoding: Encoding, inputs: Inputs, predicted: Floats, level: float) -> Floats:
        """Return the lower and upper ends on the fitted scale, in shape (2, rows)."""
        features = _ramps(self.knots, predicted)
        if len(self.coefficients) > len(features):
            features = np.vstack([features, _bounded_codes(encoding, inputs, self.code_limit)])
        size = np.exp(self.coefficients @ features)
        low, high = predicted + np.outer(self.quantiles(level), size)
        familiar = (predicted >= self.floor) & ~encoding.outside_range(inputs).any(axis=0)
        return np.array([np.where(familiar, np.maximum(low, self.floor), low), high])

    def state(self) -> StateDict:
        return {
            "kind": "conformal",
            "knots": self.knots,
            "coefficients": self.coefficients,
            "errors": self.errors,
            "signed": self.signed,
            "floor": self.floor,
            "code_limit": self.code_limit,
        }

    @classmethod
    def from_state(cls, state: State) -> "IntervalModel":
        knots, coefficients, errors = (
            state.floats(key, None) for key in ("knots", "coefficients", "errors")
        )
        signed = state.flag("signed")
        require(np.isfinite(errors).all() and (np.diff(errors) >= 0).all(), "error")
        require(signed or errors[0] >= 0, "error")
        floor, code_limit = state.number("floor"), state.number("code_limit")
        return cls(knots, coefficients, errors, signed, floor, code_limit)


@dataclass(frozen=True)
class OutcomeIntervals:
    """Intervals for a target that is 0 or 1. They run from the probability to each likely outcome.

    An outcome is left out if its probability is at most 1 - level. So the interval is from 0 to 1
    unless the model is that sure.
    """

    def quantiles(self, level: float) -> Floats:
        """Return the probabilities at or beyond which an outcome is left out."""
        _check_level(level)
        rest = min(1 - level, np.nextafter(0.5, 0))
        return np.array([rest, 1 - rest])

    def bounds(self, encoding: Encoding, inputs: Inputs, predicted: Floats, level: float) -> Floats:
        """Return the lower and upper ends, in shape (2, rows)."""
        surely_0, surely_1 = self.quantiles(level)
        low = np.where(predicted >= surely_1, predicted, 0.0)
        return np.array([low, np.where(predicted <= surely_0, predicted, 1.0)])

    def state(self) -> StateDict:
        return {"kind": "outcomes"}


Intervals = IntervalModel | OutcomeIntervals


def calibrate_intervals(training: Rows, held_out: Chunk, residuals: Floats) -> Intervals:
    """Return the intervals that suit the target, given a model's out-of-fold residuals."""
    if training.target.levels:
        return OutcomeIntervals()
    may_floor = training.target.scale != "log" and training.y_moments.low[0] >= 0
    floor = 0.0 if may_floor else -math.inf
    model = IntervalModel.calibrate(training.encoding, held_out, residuals)
    errors = model.errors * widening(training.splits, held_out, residuals)
    return replace(model, errors=errors, floor=floor)


def intervals_from_state(state: State) -> Intervals:
    if state.text("kind", among=("conformal", "outcomes")) == "outcomes":
        return OutcomeIntervals()
    return IntervalModel.from_state(state)


def _check_level(level: float) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"--interval must be between 0 and 1, such as 0.9, not {level}.")


def _ramps(knots: Floats, predicted: Floats) -> Floats:
    """Return a constant, and a ramp from -1 to 1 between each pair of the prediction's knots."""
    ramps = (predicted - knots[:-1, None]) / np.diff(knots)[:, None]
    return np.vstack([np.ones((1, len(predicted))), 2 * np.clip(ramps, 0, 1) - 1])


def _bounded_codes(encoding: Encoding, inputs: Inputs, limit: float) -> Floats:
    return np.clip(encoding.standardised.codes(inputs, clamp=True), -limit, limit)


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
