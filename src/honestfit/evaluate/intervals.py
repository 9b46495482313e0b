"""95% intervals for R² and for differences of R², from the influence of each unit."""

import math

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Scheme
from honestfit.evaluate.record import Record
from honestfit.evaluate.t_intervals import (
    NORMAL_QUANTILE,
    effective_degrees,
    standard_error,
    t_quantile,
)
from honestfit.results.audit import Estimate
from honestfit.results.scores import Difference

# These are empirical: benchmarks/interval_coverage.py measures the coverage that they give.
_ERROR_INFLATION = 1.1  # multiplies every standard error
_OVERFIT_WEIGHT, _TAIL_WEIGHT, _SKEW_WEIGHT = 4.0, 0.1, 0.15  # of the extra variances in `headline`
_MOST_KURTOSIS, _MOST_SKEWNESS, _CLOSEST_FIT = 40.0, 3.0, 0.03  # these bound those variances

_LARGEST_LOG = 600.0  # the exponential of much more would overflow
CLEAR_LOG_RATIO = 0.5  # between closer errors, the test of their difference decides alone


def _interval(
    record: Record, j: int, ratio: float, extra_variance: float, extra_below: float = 0.0
) -> Estimate:
    """Build a t interval around log(`ratio`), an estimate of RSS/TSS, and turn it into one for R².

    By the delta method, a unit's influence is its share of RSS minus its share of TSS.
    `extra_variance` widens both sides, and `extra_below` only the side of lower R².
    """
    if not (rss := record.moments.rss[j]):
        return Estimate(1.0, 1.0, 1.0)
    influence = record.losses[j] / rss - record.totals / record.moments.tss
    quantile = t_quantile(effective_degrees(influence))
    variance = (_ERROR_INFLATION * standard_error(influence)) ** 2 + extra_variance
    below = math.exp(min(quantile * math.sqrt(variance + extra_below), _LARGEST_LOG))
    above = math.exp(min(quantile * math.sqrt(variance), _LARGEST_LOG))
    return Estimate(1 - ratio, 1 - ratio * below, 1 - ratio / above)


def fixed_interval(record: Record, j: int) -> Estimate:
    """Return R² and its interval for predictions that are taken as given."""
    if not record.moments.tss:
        return Estimate(None, None, None)
    ratio = float(record.moments.rss[j]) / record.moments.tss
    return _interval(record, j, ratio, 0.0) if record.units > 2 else Estimate(1 - ratio, None, None)


def tail_weight(codes: Floats) -> float:
    """Return the mean excess kurtosis of standardised predictors of shape (predictors, rows)."""
    squares = codes**2
    kurtosis = np.mean(squares**2, axis=1) / np.maximum(squares.mean(axis=1) ** 2, 1e-300)
    return float(np.clip(kurtosis - 3, 0, _MOST_KURTOSIS).sum() / max(len(codes), 1))


def headline(
    record: Record,
    j: int,
    training_mse: float,
    tails: float,
    skew: float,
    shift: float,
    scheme: Scheme,
) -> Estimate:
    """Estimate the R² of the model fitted to all rows, from its learner's out-of-fold errors.

    The more its held-out error exceeds its training error, the more that model is itself random.
    Heavy `tails` mean that rows which would move R² a lot are probably not in the table yet.
    A target's `skew` means that its rare large values may yet bring large errors, which matter the
    more the closer the fit is. Such rows can only lower R², so they widen that side alone.
    `shift` is the optimism of having chosen it, on the scale of log(RSS/TSS).
    """
    moments, rss = record.moments, float(record.moments.rss[j])
    if not moments.tss or record.units < 2:
        return Estimate(None, None, None)
    overfit = max(0.0, 1 - training_mse * moments.weight / rss) if rss else 0.0
    # A group may share its predictors, but a run of time brings as many fresh ones as rows.
    extra = _OVERFIT_WEIGHT * overfit / (moments.n if scheme == "rows" else record.units)
    extra += _TAIL_WEIGHT * tails / (moments.n if scheme in ("rows", "time") else record.units)
    ratio = rss / record.population_tss * math.exp(shift)
    unseen = _SKEW_WEIGHT * min(abs(skew), _MOST_SKEWNESS) ** 2 / max(ratio, _CLOSEST_FIT)
    return _interval(record, j, ratio, extra, unseen / moments.n)


def difference(record: Record, j: int, against: int, names: list[str]) -> Difference | None:
    """Return R² of prediction `j` minus that of `against`, or None where R² is undefined."""
    tss, rss = record.moments.tss, record.moments.rss
    if not tss or record.units < 2:
        return None

    def half_width(influence: Floats) -> float:
        return t_quantile(record.units - 1) * _ERROR_INFLATION * standard_error(influence)

    own, other = record.losses[j], record.losses[against]
    gain = float(rss[against] - rss[j]) / tss
    margin = half_width((other - own - gain * record.totals) / tss)
    low, high = gain - margin, gain + margin
    if low < 0 < high and rss[j] and rss[against]:
        # A few huge errors can widen the symmetric interval past 0, though the ratio of the two
        # errors leaves no doubt about the sign. The interval is then one for log |gain|.
        ratio_margin = half_width(own / rss[j] - other / rss[against])
        if abs(math.log(rss[j] / rss[against])) > max(ratio_margin, CLEAR_LOG_RATIO):
            factor = math.exp(min(margin / abs(gain), _LARGEST_LOG))
            low, high = sorted((gain * factor, gain / factor))
    tie = low <= 0 <= high or abs(gain) < 1e-12
    return Difference(names[j], names[against], gain, low, high, tie)


def usual_interval(fold_r2: list[float]) -> Estimate:
    """Return the mean of the folds' R² ± 1.96 standard errors, which is shown for comparison."""
    if len(fold_r2) < 2:
        return Estimate(None, None, None)
    mean = float(np.mean(fold_r2))
    margin = NORMAL_QUANTILE * float(np.std(fold_r2, ddof=1)) / math.sqrt(len(fold_r2))
    return Estimate(mean, mean - margin, mean + margin)
