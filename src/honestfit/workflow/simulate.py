"""Bias, variance and optimism on simulated Gaussian tables, where the truth is known.

The predictors are independent and standard normal, so a fit's expected squared error on a new row
is the noise variance plus the squared distance from its coefficients to the true ones. No test rows
are needed. Both fits treat every direction alike, so their mean slopes are a multiple c of the true
slopes β of the predictors that they include, and

    bias² = (the signal variance that is left out) + (1 − c)² |β|².
"""

import math
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.models.linear.columns.least_squares import ROUNDING
from honestfit.results.simulation import Measured, SimulatedFit, SimulatedSize, SimulationResult
from honestfit.runtime.threads import map_list

_SHARES_OF_SIGNALS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)  # the sizes that underfit, and the true one
_COEFFICIENTS_PER_ROW = (0.3, 0.4, 0.6, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0)
_PENALTIES_PER_ROW = np.geomspace(1e-4, 1e2, 19)
_MOST_FLOPS = 2e10
_ENTRIES_AT_ONCE = 200_000  # of the stacked tables that are fitted together


@dataclass(frozen=True, eq=False)
class _TrueModel:
    """The true slopes and variances, as a model with some of the predictors sees them."""

    rows: int
    slopes: Floats  # of the predictors that the model includes
    omitted: float  # the variance of the signal in the others
    noise: float

    @property
    def p(self) -> int:
        return len(self.slopes) + 1

    @property
    def included(self) -> float:
        """The variance of the signal in the predictors that the model includes."""
        return float(self.slopes @ self.slopes)

    @property
    def least_squares_multiple(self) -> float:
        """Past p = n, least squares sees n − 1 of p − 1 directions, and sets the rest to zero."""
        return 1.0 if self.p <= self.rows else (self.rows - 1) / (self.p - 1)

    def bias2(self, multiple: float) -> float:
        """Return the squared bias of a fit whose mean slopes are `multiple` times the true ones."""
        return self.omitted + (1 - multiple) ** 2 * self.included


def run_simulation(rows: int, signals: int, noise: float, runs: int, seed: int) -> SimulationResult:
    """Fit nested models to tables whose y is the scaled sum of the first `signals` predictors."""
    if runs * rows**3 > _MOST_FLOPS:
        raise InputError(
            f"{runs:,} runs of {rows:,} rows would take too long. Lower --runs or --rows."
        )
    underfitting = {1 + round(share * signals) for share in _SHARES_OF_SIGNALS}
    sizes = sorted(underfitting | {round(ratio * rows) for ratio in _COEFFICIENTS_PER_ROW})
    slopes = np.zeros(sizes[-1] - 1)
    slopes[:signals] = 1 / math.sqrt(signals)
    together = max(1, _ENTRIES_AT_ONCE // (rows * sizes[-1]))

    def some_runs(first: int) -> list[list[tuple[Floats, Floats]]]:
        rng = np.random.default_rng([seed, first])
        x = rng.normal(size=(min(together, runs - first), rows, len(slopes)))
        signal = x @ slopes
        y = signal + math.sqrt(noise) * rng.normal(size=signal.shape)
        return [_fit_runs(x[..., : p - 1], y, signal) for p in sizes]

    parts = map_list(some_runs, range(0, runs, together), "Simulating")

    def all_runs(size: int, fit: int) -> tuple[Floats, Floats]:
        errors, coefficients = zip(*(part[size][fit] for part in parts), strict=True)
        return np.vstack(errors), np.vstack(coefficients)

    results = []
    for index, p in enumerate(sizes):
        truth = _TrueModel(rows, slopes[: p - 1], float(slopes[p - 1 :] @ slopes[p - 1 :]), noise)
        unshrunk = _measure_least_squares(truth, *all_runs(index, 0))
        shrunk = _measure_ridge(truth, *all_runs(index, 1))
        results.append(SimulatedSize(p, p / rows, unshrunk, shrunk))
    return SimulationResult(rows, signals, noise, runs, seed, tuple(results))


def _fit_runs(x: Floats, y: Floats, signal: Floats) -> list[tuple[Floats, Floats]]:
    """Fit least squares and leave-one-out ridge to a stack of tables, from one decomposition each.

    `x` has shape (runs, rows, predictors). Each fit gives two arrays with a line per run: its
    training MSE, MSE against the signal and training R²; and its intercept and slopes. Thousands
    of tiny fits are only fast when stacked, which the learners cannot be.
    """
    means = x.mean(axis=1, keepdims=True)
    x, centred = x - means, y - y.mean(axis=1, keepdims=True)
    eigenvalues, left = _decompose(x)
    projections = (centred[:, None] @ left)[:, 0]
    fits = []
    for penalty in (0.0, _best_penalties(centred, eigenvalues, left, projections)[:, None]):
        slopes = x.mT @ (left @ (projections / (eigenvalues + penalty))[..., None])
        residual = centred - (x @ slopes)[..., 0]
        train = np.mean(residual**2, axis=1)
        errors = train, np.mean((signal - y + residual) ** 2, axis=1), 1 - train / y.var(axis=1)
        intercept = y.mean(axis=1) - (means @ slopes)[:, 0, 0]
        fits.append((np.column_stack(errors), np.column_stack([intercept, slopes[..., 0]])))
    return fits


def _decompose(x: Floats) -> tuple[Floats, Floats]:
    """Return the nonzero eigenvalues of each centred table's XXᵀ, and their eigenvectors."""
    _, rows, predictors = x.shape
    if predictors < rows - 1:
        eigenvalues, right = np.linalg.eigh(x.mT @ x)
        return eigenvalues, x @ right / np.sqrt(eigenvalues[:, None])
    eigenvalues, left = np.linalg.eigh(x @ x.mT)
    return eigenvalues[:, 1:].clip(ROUNDING * eigenvalues[:, -1:]), left[..., 1:]


def _best_penalties(y: Floats, eigenvalues: Floats, left: Floats, projections: Floats) -> Floats:
    """Return each table's ridge penalty of least leave-one-out error, Σ (e / (1 − h))²."""
    _, rows, rank = left.shape
    penalties = rows * _PENALTIES_PER_ROW
    unexplained = penalties / (eigenvalues[..., None] + penalties)
    residual = left @ (unexplained * projections[..., None])
    one_minus_leverage = left**2 @ unexplained
    if rank < rows - 1:
        residual += y[..., None] - left @ projections[..., None]
        one_minus_leverage += 1 - 1 / rows - np.sum(left**2, axis=2, keepdims=True)
    best: Floats = penalties[np.argmin(np.sum((residual / one_minus_leverage) ** 2, 1), axis=1)]
    return best


def _theory(truth: _TrueModel) -> dict[str, float]:
    """Return least squares' expected errors. Gaussian predictors that are left out act as noise.

    The error of the slopes is the mean of an inverse Wishart matrix, which is infinite for p within
    1 of n.
    """
    n, p, unexplained = truth.rows, truth.p, truth.noise + truth.omitted
    fitted_share = min(p / n, 1.0)
    train, optimism = unexplained * (1 - fitted_share), 2 * truth.noise * fitted_share
    theory = {"train_mse": train, "fixed_mse": train + optimism, "optimism": optimism}
    if p >= n:
        theory["train_r2"] = 1.0
    if abs(n - p) > 1:
        multiple = truth.least_squares_multiple
        from_noise = unexplained * (min(p, n) - 1) / (abs(n - p) - 1)
        new = (unexplained + from_noise + (1 - multiple) * truth.included) * (1 + 1 / n)
        theory |= {"new_mse": new, "variance": new - truth.noise - truth.bias2(multiple)}
    return theory


def _measure_least_squares(truth: _TrueModel, errors: Floats, coefficients: Floats) -> SimulatedFit:
    """Average the runs. The bias is exact, since near p = n no number of runs could measure it."""
    multiple = truth.least_squares_multiple
    bias2 = truth.bias2(multiple)
    variances = _squared_distances(coefficients, multiple * truth.slopes)
    per_run = _training_errors(errors, truth.noise)
    per_run |= {"variance": variances, "new_mse": truth.noise + bias2 + variances}
    theory = _theory(truth)
    measured = {name: _mean(values, theory.get(name)) for name, values in per_run.items()}
    return SimulatedFit(bias2=Measured(bias2, 0.0, bias2), **measured)


def _measure_ridge(truth: _TrueModel, errors: Floats, coefficients: Floats) -> SimulatedFit:
    """Average the runs. The bias follows from the mean multiple c, with a delta-method error."""
    multiple = Measured(1.0, 0.0, None)
    if truth.included:
        multiple = _mean(coefficients[:, 1:] @ truth.slopes / truth.included)
    bias2_error = 2 * abs(1 - multiple.value) * truth.included * multiple.se
    per_run = _training_errors(errors, truth.noise)
    per_run["variance"] = _squared_distances(coefficients, multiple.value * truth.slopes)
    misses = _squared_distances(coefficients, truth.slopes)
    per_run["new_mse"] = truth.noise + truth.omitted + misses
    measured = {name: _mean(values) for name, values in per_run.items()}
    return SimulatedFit(bias2=Measured(truth.bias2(multiple.value), bias2_error, None), **measured)


def _training_errors(errors: Floats, noise: float) -> dict[str, Floats]:
    """Name each run's errors on the predictor rows that it was fitted to."""
    train, against_signal, r2 = errors.T
    fixed = noise + against_signal
    return {"train_mse": train, "fixed_mse": fixed, "optimism": fixed - train, "train_r2": r2}


def _squared_distances(coefficients: Floats, slopes: Floats) -> Floats:
    """Return each run's squared distance from these slopes and an intercept of zero."""
    return np.asarray(np.sum((coefficients - np.append(0, slopes)) ** 2, axis=1))


def _mean(values: Floats, theory: float | None = None) -> Measured:
    return Measured(float(values.mean()), float(values.std(ddof=1)) / len(values) ** 0.5, theory)
