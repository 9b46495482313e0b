"""Bias, variance and optimism on simulated Gaussian tables, where the truth is known."""

import math

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.models.linear.columns.least_squares import ROUNDING
from honestfit.results.simulation import Measured, SimulatedFit, SimulatedSize, SimulationResult
from honestfit.runtime.threads import map_list

_RATIOS = (0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0)
_PENALTIES_PER_ROW = np.geomspace(1e-4, 1e2, 19)
_MOST_FLOPS, _ENTRIES_AT_ONCE = 2e10, 200_000


def run_simulation(rows: int, signals: int, noise: float, runs: int, seed: int) -> SimulationResult:
    """y is the sum of the first `signals` predictors, scaled to variance 1, plus noise."""
    if runs * rows**3 > _MOST_FLOPS:
        raise InputError(
            f"{runs:,} runs of {rows:,} rows would take too long. Lower --runs or --rows."
        )
    sizes = sorted({max(2, round(ratio * rows)) for ratio in _RATIOS} | {signals + 1})
    slopes = np.zeros(sizes[-1] - 1)
    slopes[:signals] = 1 / math.sqrt(signals)
    together = max(1, _ENTRIES_AT_ONCE // (rows * sizes[-1]))

    def some_runs(first: int) -> list[list[tuple[Floats, Floats]]]:
        rng = np.random.default_rng([seed, first])
        x = rng.normal(size=(min(together, runs - first), rows, len(slopes)))
        truth = x @ slopes
        y = truth + math.sqrt(noise) * rng.normal(size=truth.shape)
        return [_fit_runs(x[..., : p - 1], y, truth) for p in sizes]

    parts = map_list(some_runs, range(0, runs, together), "Simulating")
    results = []
    for index, p in enumerate(sizes):
        omitted = float(slopes[p - 1 :] @ slopes[p - 1 :])
        fits = []
        for side, theory in enumerate((_theory(rows, p, noise, omitted), {})):
            errors, fitted = (np.vstack([part[index][side][k] for part in parts]) for k in (0, 1))
            fits.append(
                _measure(errors, fitted - np.append(0, slopes[: p - 1]), noise, omitted, theory)
            )
        results.append(SimulatedSize(p, p / rows, *fits))
    return SimulationResult(rows, signals, noise, runs, seed, tuple(results))


def _fit_runs(x: Floats, y: Floats, truth: Floats) -> list[tuple[Floats, Floats]]:
    """Least squares and leave-one-out ridge on a stack of tables, from one decomposition each.

    Each gives per run (training MSE, MSE against the truth, training R²), and the intercept and
    slopes. Thousands of tiny fits are only fast when stacked, which the learners cannot be.
    """
    rows, means = y.shape[1], x.mean(axis=1, keepdims=True)
    x, centred = x - means, y - y.mean(axis=1, keepdims=True)
    if tall := x.shape[2] < rows - 1:
        squares, right = np.linalg.eigh(x.mT @ x)
        left = x @ right / np.sqrt(squares[:, None])
    else:
        squares, left = np.linalg.eigh(x @ x.mT)
        squares, left = squares[:, 1:].clip(ROUNDING * squares[:, -1:]), left[..., 1:]
    projections = (centred[:, None] @ left)[:, 0]
    penalties = rows * _PENALTIES_PER_ROW
    unexplained = penalties / (squares[..., None] + penalties)
    residual, one_minus_leverage = (
        left @ (unexplained * projections[..., None]),
        left**2 @ unexplained,
    )
    if tall:
        residual += centred[..., None] - left @ projections[..., None]
        one_minus_leverage += 1 - 1 / rows - np.sum(left**2, axis=2, keepdims=True)
    tuned = penalties[np.argmin(np.sum((residual / one_minus_leverage) ** 2, axis=1), axis=1)]
    fits = []
    for penalty in (0.0, tuned[:, None]):
        slopes = x.mT @ (left @ (projections / (squares + penalty))[..., None])
        missed = centred - (x @ slopes)[..., 0]
        train = np.mean(missed**2, axis=1)
        errors = train, np.mean((truth - y + missed) ** 2, axis=1), 1 - train / y.var(axis=1)
        intercept = y.mean(axis=1) - (means @ slopes)[:, 0, 0]
        fits.append((np.column_stack(errors), np.column_stack([intercept, slopes[..., 0]])))
    return fits


def _theory(n: int, p: int, noise: float, omitted: float) -> dict[str, float]:
    """Least squares. Gaussian predictors that are left out act as more noise."""
    if p >= n:
        return {"train_mse": 0.0, "fixed_mse": 2 * noise, "optimism": 2 * noise, "train_r2": 1.0}
    train, optimism = (noise + omitted) * (1 - p / n), 2 * noise * p / n
    theory = {"train_mse": train, "fixed_mse": train + optimism, "optimism": optimism}
    if n - p > 1:
        new = (noise + omitted) * (1 + 1 / n) * (n - 2) / (n - p - 1)
        theory |= {"new_mse": new, "bias2": omitted, "variance": new - noise - omitted}
    return theory


def _measure(
    errors: Floats, misses: Floats, noise: float, omitted: float, theory: dict[str, float]
) -> SimulatedFit:
    """New predictors are standard normal, so expected errors on them follow from `misses`."""
    runs, average = len(errors), misses.mean(axis=0)
    variance = np.sum((misses - average) ** 2, axis=1) * runs / (runs - 1)
    new, fixed = noise + omitted + np.sum(misses**2, axis=1), noise + errors[:, 1]
    per_run = {
        "train_mse": errors[:, 0],
        "fixed_mse": fixed,
        "optimism": fixed - errors[:, 0],
        "new_mse": new,
        "variance": variance,
        "train_r2": errors[:, 2],
    }
    measured = {
        name: Measured(
            float(values.mean()), float(values.std(ddof=1)) / runs**0.5, theory.get(name)
        )
        for name, values in per_run.items()
    }
    # The squared mean miss, less what sampling adds to it; its error has a second-order part.
    bias2 = float(new.mean() - noise - variance.mean())
    covariance = np.atleast_2d(np.cov(misses.T)) / runs
    error = math.sqrt(4 * average @ covariance @ average + 2 * np.sum(covariance**2))
    return SimulatedFit(bias2=Measured(bias2, error, theory.get("bias2")), **measured)
