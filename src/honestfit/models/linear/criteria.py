"""Model criteria, from sums of squares and spectra. They follow R's conventions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from honestfit.arrays import Floats

UNRELIABLE_WAIC = 0.4
# In log λ. Outside the range of the eigenvalues the evidence has at most one peak.
_BEYOND = np.array([2.0, 5, 10, 15, 20, 30, 45, 70])
_STENCIL = np.array([-2e-3, 0, 2e-3])


def adjusted_r2(rss: float, tss: float, rows: int, rank: int) -> float:
    """Return R² with each sum of squares divided by its degrees of freedom."""
    return 1 - rss / tss * (rows - 1) / (rows - rank)


def deviance(rss: float, rows: int, log_weights: float) -> float:
    """Return minus twice the Gaussian log-likelihood at its maximum."""
    return rows * (math.log(2 * math.pi * rss / rows) + 1) - log_weights


def log_bayes_factor(unexplained: float, rows: int, rank: int) -> float:
    """Return the log Jeffreys-Zellner-Siow Bayes factor against the intercept alone.

    `unexplained` is 1 − R². The integral over the prior's g (Liang and others, 2008) is taken by
    the trapezoid rule in log g, on a grid that narrows to where the integrand matters.
    """
    scale = rows / 16
    log_g = np.linspace(math.log(scale) - 12, 160, 345)
    for _ in range(3):
        g = np.exp(log_g)
        height = (rows - rank) / 2 * np.log1p(g) - (rows - 1) / 2 * np.log1p(g * unexplained)
        height -= log_g / 2 + scale / g
        peak, step = height.max(), log_g[1] - log_g[0]
        matters = log_g[height > peak - 45]
        log_g = np.linspace(matters[0] - step, matters[-1] + step, 345)
    return float(peak + math.log(np.exp(height - peak).sum() * step * math.sqrt(scale / math.pi)))


class HasEvidence(Protocol):
    """A design that gives its range of eigenvalues, and the two terms of a marginal likelihood."""

    @property
    def extent(self) -> tuple[float, float]: ...

    def evidence_terms(self, penalties: Floats) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True, eq=False)
class Evidence:
    """One Gaussian prior variance and the noise variance, at their joint optimum."""

    log_density: float
    penalty: float  # noise variance over prior variance
    noise: float | None  # None when the optimum has no noise at all


def maximise_evidence(spectrum: HasEvidence, contrasts: int) -> Evidence:
    """Maximise a ridge prior's marginal likelihood over its penalty, with the noise profiled out.

    `contrasts` is the number of rows less one, for the intercept.
    """

    def profile(log_penalties: Floats) -> Floats:
        log_det, quadratic = spectrum.evidence_terms(np.exp(log_penalties))
        misfit: Floats = contrasts * (np.log(2 * np.pi * quadratic / contrasts) + 1)
        return -(log_det + misfit) / 2

    smallest, largest = np.log(spectrum.extent)
    within = np.arange(largest + 2, smallest - 3, -1.5)
    grid = np.concatenate([largest + _BEYOND[5:0:-1], within, within[-1] - _BEYOND])
    heights = profile(grid)
    flat, inner = 1e-9 * contrasts, heights[1:-1]
    # The grid is coarse, so a peak that looks a little lower may be the highest.
    rises = (inner >= heights[:-2]) & (inner > heights[2:]) & (inner > heights.max() - 0.5)
    rises &= inner > np.minimum(heights[:-2], heights[2:]) + flat / 10
    peaks = [_peak(profile, *grid[k : k + 3]) for k in np.flatnonzero(rises)]
    height, at = max(peaks, default=(-np.inf, 0.0))
    noiseless = heights[-1] > max(height, heights[-1]) - flat > heights[0]
    if max(heights[0], heights[-1]) >= height - flat:
        end = -1 if noiseless else 0
        height, at = heights[end], grid[end]
    noise = float(spectrum.evidence_terms(np.exp([at]))[1][0]) / contrasts
    return Evidence(float(height), math.exp(at), None if noiseless else noise)


def _peak(
    profile: Callable[[Floats], Floats], high: float, at: float, low: float
) -> tuple[float, float]:
    """Return the height and the place of a peak, by Newton's method kept inside the bracket."""
    for _ in range(30):
        before, height, after = profile(at + _STENCIL)
        low, high = (at, high) if after > before else (low, at)
        curvature = max(2 * height - before - after, 1e-300)
        step = _STENCIL[2] * (after - before) / (2 * curvature)
        at = float(at + step if low <= at + step <= high else (low + high) / 2)
        if abs(step) < 1e-5:
            break
    return float(height), at


def waic_terms(residual: Floats, one_minus_leverage: Floats, w: Floats, noise: float) -> Floats:
    """Return the sums over these rows from which `waic_with_error` works.

    A row's term is −2 (its log predictive density − the posterior variance of its log density).
    The sums are of the terms, of their squares, and of the rows that make WAIC unreliable.
    `residual` has already been multiplied by the square roots of the weights `w`.
    """
    leverage, squared = 1 - one_minus_leverage, residual**2 / noise
    penalty = leverage * (leverage / 2 + squared)
    terms = np.log(2 * np.pi * noise * (1 + leverage) / w) + squared / (1 + leverage) + 2 * penalty
    return np.array([terms.sum(), terms @ terms, np.count_nonzero(penalty > UNRELIABLE_WAIC)])


def waic_with_error(sums: Floats, rows: int) -> tuple[float, float, int]:
    """Return WAIC, its standard error √(n var(terms)), and the rows that make it unreliable."""
    total, squares, unreliable = map(float, sums)
    variance = max(squares - total**2 / rows, 0.0) / (rows - 1)
    return total, math.sqrt(rows * variance), int(unreliable)
