"""The compiled loops behind `kriging`, which defines the covariance and the loss.

The sets lie along the last axis of every array, so that each loop over them vectorises. Values for
pairs of a set's points are packed as a lower triangle: pair (i, j ≤ i) is row i(i + 1)/2 + j.
"""

import numpy as np

from honestfit.arrays import Floats, Singles
from honestfit.runtime.compiled import compiled

_JITTER = 3e-6  # as a share of the variance, which covers the rounding of single precision
_LARGEST_EXPONENT = 30.0  # smaller correlations would be slow subnormal numbers
_DENSITY_SHARE = 0.5
_LARGEST_ERROR = 2.5  # in root mean squares of the batch, so that no one row steers the descent


@compiled
def pair_distances(points: Singles, ratio: float) -> tuple[Singles, Singles]:
    """Return the distances r, and the exponents −r and −ratio·r in shape (2, pairs, sets)."""
    size, coordinates, sets = points.shape
    distances = np.zeros((size * (size + 1) // 2, sets), dtype=np.float32)
    for i in range(size):
        for j in range(i):
            pair = i * (i + 1) // 2 + j
            for c in range(coordinates):
                for s in range(sets):
                    step = points[i, c, s] - points[j, c, s]
                    distances[pair, s] += step * step
    exponents = np.empty((2, len(distances), sets), dtype=np.float32)
    largest = np.float32(_LARGEST_EXPONENT)
    for pair in range(len(distances)):
        for s in range(sets):
            distance = distances[pair, s] = np.sqrt(distances[pair, s])
            exponents[0, pair, s] = -min(distance, largest)
            exponents[1, pair, s] = -min(np.float32(ratio) * distance, largest)
    return distances, exponents


@compiled
def covariances(
    kernel: Floats, distances: Singles, decays: Singles, centred: Singles, weights: Singles
) -> Floats:
    """Return each pair's covariance. `decays` holds the exponentials of the two exponents."""
    rough, smooth, slope = np.float32(kernel[0]), np.float32(kernel[1]), np.float32(kernel[3])
    level, noise, ratio = kernel[2], kernel[4], np.float32(kernel[5])
    one, third = np.float32(1), np.float32(1 / 3)
    size, sets = centred.shape
    covariance = np.empty(distances.shape)
    for i in range(size):
        for j in range(i + 1):
            pair = i * (i + 1) // 2 + j
            for s in range(sets):
                scaled = ratio * distances[pair, s]
                varying = rough * decays[0, pair, s] + slope * centred[i, s] * centred[j, s]
                varying += smooth * (one + scaled * (one + scaled * third)) * decays[1, pair, s]
                covariance[pair, s] = varying + level
        for s in range(sets):
            covariance[pair, s] += _JITTER * (covariance[pair, s] - level) + noise / weights[i, s]
    return covariance


@compiled
def solve(covariance: Floats, residuals: Floats) -> tuple[Floats, Floats, Floats]:
    """Return u = (−K⁻¹k, 1), b = (K⁻¹y, 0) and the query's variance, overwriting `covariance`.

    K is the neighbours' covariance, k their covariance with the query, and y their residuals.
    """
    size, sets = residuals.shape
    last = size - 1
    _factorise(covariance, size)
    u, b, variance = np.ones((size, sets)), np.zeros((size, sets)), np.empty(sets)
    for i in range(last):
        for s in range(sets):
            # The factor's last row is already L⁻¹k.
            u[i, s], b[i, s] = -covariance[last * size // 2 + i, s], residuals[i, s]
        for k in range(i):
            for s in range(sets):
                b[i, s] -= covariance[i * (i + 1) // 2 + k, s] * b[k, s]
        for s in range(sets):
            b[i, s] *= covariance[i * (i + 3) // 2, s]
    _solve_backwards(covariance, u)
    _solve_backwards(covariance, b)
    for s in range(sets):
        variance[s] = 1 / covariance[-1, s] ** 2
    return u, b, variance


@compiled
def _factorise(matrices: Floats, size: int) -> None:
    """Overwrite packed matrices with their Cholesky factors L, with reciprocals on the diagonal."""
    sets = matrices.shape[1]
    total = np.empty(sets)
    for i in range(size):
        row = i * (i + 1) // 2
        for j in range(i + 1):
            other = j * (j + 1) // 2
            for s in range(sets):
                total[s] = matrices[row + j, s]
            for k in range(j):
                for s in range(sets):
                    total[s] -= matrices[row + k, s] * matrices[other + k, s]
            if j < i:
                for s in range(sets):
                    matrices[row + j, s] = total[s] * matrices[other + j, s]
            else:
                for s in range(sets):
                    matrices[row + j, s] = 1 / np.sqrt(max(total[s], 1e-12))


@compiled
def _solve_backwards(factors: Floats, side: Floats) -> None:
    """Multiply the neighbours' rows of `side` by the inverse of Lᵀ."""
    size, sets = side.shape
    solved = np.empty(sets)
    for i in range(size - 2, -1, -1):
        for s in range(sets):
            solved[s] = side[i, s] = side[i, s] * factors[i * (i + 3) // 2, s]
        for k in range(i):
            for s in range(sets):
                side[k, s] -= factors[i * (i + 1) // 2 + k, s] * solved[s]


@compiled
def pair_gradients(
    u: Floats, b: Floats, variance: Floats, residuals: Floats
) -> tuple[Singles, Floats]:
    """Return the loss's gradients by each pair's covariance, and by the residuals.

    A change dC of a set's covariance changes its error by −u'dC b, and its variance by u'dC u.
    """
    size, sets = u.shape
    error, squares, mean_variance = np.zeros(sets), 0.0, 0.0
    for i in range(size):
        for s in range(sets):
            error[s] += u[i, s] * residuals[i, s]
    for s in range(sets):
        squares += error[s] ** 2
        mean_variance += variance[s] / sets
    limit = _LARGEST_ERROR * np.sqrt(squares / sets)
    left, right = np.empty((size, sets), np.float32), np.empty((size, sets), np.float32)
    by_residuals = np.empty((size, sets))
    for i in range(size):
        for s in range(sets):
            clipped, precision = min(max(error[s], -limit), limit), 1 / variance[s]
            by_error = clipped * ((1 - _DENSITY_SHARE) / mean_variance + _DENSITY_SHARE * precision)
            by_variance = _DENSITY_SHARE / 2 * (1 - clipped**2 * precision) * precision
            left[i, s], right[i, s] = u[i, s], by_variance * u[i, s] - by_error * b[i, s]
            by_residuals[i, s] = by_error * u[i, s]
    by_pair = np.empty((size * (size + 1) // 2, sets), np.float32)
    for i in range(size):
        for j in range(i):
            for s in range(sets):
                both = left[i, s] * right[j, s] + right[i, s] * left[j, s]
                by_pair[i * (i + 1) // 2 + j, s] = both
        for s in range(sets):
            by_pair[i * (i + 3) // 2, s] = left[i, s] * right[i, s]
    return by_pair, by_residuals


@compiled
def kernel_gradients(
    by_pair: Singles,
    kernel: Floats,
    distances: Singles,
    decays: Singles,
    centred: Singles,
    weights: Singles,
) -> Floats:
    """Carry gradients by the results of `covariances` back to the kernel's values.

    This overwrites `by_pair` with the gradient by each pair's distance, over that distance.
    """
    rough, smooth, ratio = np.float32(kernel[0]), np.float32(kernel[1]), np.float32(kernel[5])
    one, third, nearest = np.float32(1), np.float32(1 / 3), np.float32(1e-4)
    size, sets = centred.shape
    sums = np.zeros((len(kernel), sets), np.float32)
    for i in range(size):
        for s in range(sets):
            sums[4, s] += by_pair[i * (i + 3) // 2, s] / weights[i, s]
        for j in range(i + 1):
            pair = i * (i + 1) // 2 + j
            for s in range(sets):
                gradient, distance = by_pair[pair, s], distances[pair, s]
                scaled, by_rough = ratio * distance, gradient * decays[0, pair, s]
                decayed = gradient * decays[1, pair, s]
                # Minus the smooth covariance's derivative by its scaled distance, over that.
                falling = smooth * third * (one + scaled) * decayed
                sums[0, s] += by_rough
                sums[1, s] += (one + scaled * (one + scaled * third)) * decayed
                sums[2, s] += gradient
                sums[3, s] += gradient * centred[i, s] * centred[j, s]
                sums[5, s] -= falling * scaled * distance
                by_pair[pair, s] = -rough * by_rough / max(distance, nearest) - falling * ratio**2
    by_kernel = np.zeros(len(kernel))
    for k in range(len(kernel)):
        for s in range(sets):
            by_kernel[k] += sums[k, s]
    return by_kernel


@compiled
def point_gradients(points: Singles, pulls: Singles) -> Singles:
    """Return, for each point i, the sum over j of pulls[i, j] × (point i − point j)."""
    size, coordinates, sets = points.shape
    gradients = np.zeros_like(points)
    for i in range(size):
        for j in range(size):
            pair = max(i, j) * (max(i, j) + 1) // 2 + min(i, j)
            for c in range(coordinates):
                for s in range(sets):
                    gradients[i, c, s] += pulls[pair, s] * (points[i, c, s] - points[j, c, s])
    return gradients
