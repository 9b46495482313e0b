"""Gaussian regression on a kernel, with a free mean and a free overall scale."""

import numpy as np

from honestfit.arrays import Floats
from honestfit.linalg import lapack


def _factorise(kernel: Floats, noise: Floats) -> Floats:
    kernel.reshape(-1)[:: len(kernel) + 1] += noise
    return lapack.cholesky(kernel)


def contrast_precision(kernel: Floats, noise: Floats) -> tuple[Floats, float]:
    """Return (kernel + noise)⁻¹ with the mean projected out, and its log determinant term.

    Overwrites `kernel`, and reads only its lower triangle.
    """
    factor = _factorise(kernel, noise)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    inverse = lapack.cholesky_inverse(factor)
    sums = inverse.sum(axis=1)
    inverse -= np.outer(sums, sums / sums.sum())
    return inverse, float(log_determinant + np.log(sums.sum()))


def log_evidence(log_determinant: float, scale: float, freedom: int) -> float:
    """Return the log marginal likelihood up to a constant.

    `scale` is y P y / freedom, for the contrast precision P.
    """
    return -(log_determinant + freedom * float(np.log(scale))) / 2


def solve(kernel: Floats, noise: Floats, y: Floats) -> tuple[float, Floats]:
    """Return the mean and the dual weights. This overwrites the kernel's lower triangle."""
    return solve_factored(_factorise(kernel, noise), y)


def solve_factored(factor: Floats, y: Floats) -> tuple[float, Floats]:
    dual, sums = lapack.cholesky_solve(factor, np.array([y, np.ones_like(y)]))
    mean = float(dual.sum() / sums.sum())
    return mean, dual - mean * sums


def newton_system(
    fits: Floats, traces: Floats, information: Floats, freedom: int
) -> tuple[Floats, Floats]:
    """Return the log evidence's gradient and curvature by log weights, with the scale profiled out.

    With P the contrast precision, a = P y / scale½ and D_i the kernel's derivatives, `fits` is
    a D_i a, `traces` is tr(P D_i), and `information` is a D_i P D_j a: the average information
    of Gilmour, Thompson and Cullis. That vanishes for a weight that the data do not need, so the
    diagonal is raised to where such a weight alone would be multiplied by fit / trace.
    """
    fit, trace = np.maximum(fits, 1e-12), np.maximum(traces, 1e-12)
    excess = np.maximum(trace - fit, 1e-6 * fit)
    damping = excess / np.log1p(excess / fit) - fit
    curvature = information - np.outer(fits, fits / freedom) + np.diag(damping)
    return (fits - traces) / 2, curvature / 2
