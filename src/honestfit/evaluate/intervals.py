"""95% intervals for R² and for differences of R², from the influence of each unit."""

import math

import numpy as np
from scipy.special import stdtrit

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Scheme
from honestfit.evaluate.record import Record
from honestfit.results.audit import Estimate
from honestfit.results.scores import Difference

# These are empirical: benchmarks/interval_coverage.py measures the coverage that they give.
_VARIANCE_INFLATION, _GAP_WEIGHT, _TAIL_WEIGHT = 1.21, 4.0, 0.1
_SKEW_WEIGHT, _MOST_SKEWNESS, _CLOSEST_FIT = 0.15, 3.0, 0.03
_MOST_KURTOSIS = 40.0
_LARGEST_LOG = 600.0
CLEAR_LOG_RATIO = 0.5  # between closer errors, the test of their difference decides alone


def _quantile(degrees: float) -> float:
    return float(stdtrit(degrees, 0.975))


def _around(
    record: Record, j: int, ratio: float, extra_variance: float, extra_below: float = 0.0
) -> Estimate:
    """Build a t interval for log(RSS/TSS) by the delta method, and turn it into one for R².

    A unit's influence is its share of RSS minus its share of TSS. The degrees of freedom,
    2n/(kurtosis - 1), fall when a few units dominate. `extra_variance` widens both sides, and
    `extra_below` only the side of lower R².
    """
    units, losses, rss = record.units, record.losses[j], record.moments.rss[j]
    if not rss:
        return Estimate(1.0, 1.0, 1.0)
    squares = (losses / rss - record.totals / record.moments.tss) ** 2
    total = float(squares.sum())
    kurtosis = units * float(squares @ squares) / total**2 if total > 1e-100 else 1.0
    degrees = min(max(2 * units / max(kurtosis - 1, 1e-9), 2), units - 1)
    variance = _VARIANCE_INFLATION * total * units / (units - 1) + extra_variance
    below, above = (
        math.exp(min(_quantile(degrees) * math.sqrt(each), _LARGEST_LOG))
        for each in (variance + extra_below, variance)
    )
    return Estimate(1 - ratio, 1 - ratio * below, 1 - ratio / above)


def fixed_interval(record: Record, j: int) -> Estimate:
    """Return R² and its interval for predictions that are taken as given."""
    if not record.moments.tss:
        return Estimate(None, None, None)
    ratio = float(record.moments.rss[j]) / record.moments.tss
    return _around(record, j, ratio, 0.0) if record.units > 2 else Estimate(1 - ratio, None, None)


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

    The gap between training and held-out error shows how much that model is itself random.
    Heavy `tails` mean that rows which would move R² a lot are probably not in the table yet.
    A target's `skew` means that its rare large values may yet bring large errors, which matter the
    more the closer the fit is. Such rows can only lower R², so they widen that side alone.
    `shift` is the optimism of having chosen it, on the scale of log(RSS/TSS).
    """
    moments, rss = record.moments, float(record.moments.rss[j])
    if not moments.tss or record.units < 2:
        return Estimate(None, None, None)
    gap = max(0.0, 1 - training_mse * moments.weight / rss) if rss else 0.0
    # A group may share its predictors, but a run of time brings as many fresh ones as rows.
    extra = _GAP_WEIGHT * gap / (moments.n if scheme == "rows" else record.units)
    extra += _TAIL_WEIGHT * tails / (moments.n if scheme in ("rows", "time") else record.units)
    ratio = rss / record.population_tss * math.exp(shift)
    unseen = _SKEW_WEIGHT * min(abs(skew), _MOST_SKEWNESS) ** 2 / max(ratio, _CLOSEST_FIT)
    return _around(record, j, ratio, extra, unseen / moments.n)


def difference(record: Record, j: int, against: int, names: list[str]) -> Difference | None:
    """Return R² of prediction `j` minus that of `against`, or None where R² is undefined."""
    units, tss, rss = record.units, record.moments.tss, record.moments.rss
    if not tss or units < 2:
        return None
    mine, theirs = record.losses[j], record.losses[against]
    gain = float(rss[against] - rss[j]) / tss
    margin = _quantile(units - 1) * math.sqrt(_VARIANCE_INFLATION * units / (units - 1))
    reach = margin * float(np.linalg.norm((theirs - mine - gain * record.totals) / tss))
    low, high = gain - reach, gain + reach
    if low < 0 < high and rss[j] and rss[against]:
        # A few huge errors widen the symmetric interval past 0, though the ratio of the two
        # errors leaves no doubt about the sign.
        ratio_reach = margin * np.linalg.norm(mine / rss[j] - theirs / rss[against])
        if abs(math.log(rss[j] / rss[against])) > max(ratio_reach, CLEAR_LOG_RATIO):
            factor = math.exp(min(reach / abs(gain), _LARGEST_LOG))
            low, high = sorted((gain * factor, gain / factor))
    tie = low <= 0 <= high or abs(gain) < 1e-12
    return Difference(names[j], names[against], gain, low, high, tie)


def usual_interval(fold_r2: list[float]) -> Estimate:
    """Return the mean of the folds' R² ± 1.96 standard errors, which is shown for comparison."""
    if len(fold_r2) < 2:
        return Estimate(None, None, None)
    mean, reach = float(np.mean(fold_r2)), 1.96 * float(np.std(fold_r2, ddof=1))
    reach /= math.sqrt(len(fold_r2))
    return Estimate(mean, mean - reach, mean + reach)
