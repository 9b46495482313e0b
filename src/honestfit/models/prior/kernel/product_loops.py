"""The compiled loops behind the kernel of products in `additive`.

`left` and `right` have a row for each column of the features, and `left` is already multiplied by
the weights. Each row of `groups` describes one weighted group of a factor: its first column, the
column after its last, its row of labels (-1 for none), and whether it ends its factor. `by_order`
holds the weights of orders 2 and up, padded with zeros to reach order 4.

The loops wait on memory, so each does as much as it can in one pass over a row of the kernel.
"""

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.runtime.compiled import compiled


@compiled
def _dot_products(left: Floats, right: Floats, i: int, first: int, stop: int, out: Floats) -> None:
    """Set `out` to the dot products of left row i with the right rows, in these columns."""
    if stop - first == 6:  # a curve, which is the usual case
        a, b, c, d, e, f = left[first:stop, i]
        own = right[first:stop]
        for j in range(len(out)):
            out[j] = (
                a * own[0, j]
                + b * own[1, j]
                + c * own[2, j]
                + d * own[3, j]
                + e * own[4, j]
                + f * own[5, j]
            )
        return
    weight = left[first, i]
    for j in range(len(out)):
        out[j] = weight * right[first, j]
    for column in range(first + 1, stop):
        weight = left[column, i]
        for j in range(len(out)):
            out[j] += weight * right[column, j]


@compiled
def _one_row(
    left: Floats,
    right: Floats,
    left_labels: Ints,
    right_labels: Ints,
    groups: Ints,
    i: int,
    width: int,
    by_group: Floats,
    sums: Floats,
) -> None:
    """Compare left row i with the first `width` right rows.

    This fills `by_group` with the groups' kernels, and `sums` with the elementary symmetric
    polynomials e_1, e_2, ... of the factors' kernels z, by the recurrence e_k += z e_(k-1).
    """
    sums[:, :width] = 0.0
    e1, e2, e3, e4 = sums[0], sums[1], sums[2], sums[3]
    for g in range(len(groups)):
        own = by_group[g, :width]
        _dot_products(left, right, i, groups[g, 0], groups[g, 1], own)
        label = groups[g, 2]
        if label >= 0:
            level = left_labels[label, i] if left_labels[label, i] >= 0 else -2
            for j in range(width):
                own[j] = own[j] if right_labels[label, j] == level else 0.0
        if groups[g, 3]:
            other = by_group[_partner(groups, g)]
            for k in range(len(sums) - 1, 3, -1):
                for j in range(width):
                    sums[k, j] += (own[j] + other[j]) * sums[k - 1, j]
            for j in range(width):
                z = own[j] + other[j]
                e4[j] += z * e3[j]
                e3[j] += z * e2[j]
                e2[j] += z * e1[j]
                e1[j] += z


@compiled
def _partner(groups: Ints, g: int) -> int:
    """Return the other group of g's factor, or else the spare row of zeros in `by_group`."""
    if not groups[g, 3]:
        return g + 1
    return g - 1 if g > 0 and not groups[g - 1, 3] else len(groups)


@compiled
def add_products(
    left: Floats,
    right: Floats,
    left_labels: Ints,
    right_labels: Ints,
    groups: Ints,
    by_order: Floats,
    past_diagonal: int,
    out: Floats,
) -> None:
    """Add Σ by_order[k - 2] e_k to `out[i, j]`, for j up to i + `past_diagonal`."""
    size = right.shape[1]
    by_group, sums = np.zeros((len(groups) + 1, size)), np.empty((len(by_order) + 1, size))
    for i in range(max(0, -past_diagonal), left.shape[1]):
        width = min(size, i + past_diagonal + 1)
        _one_row(left, right, left_labels, right_labels, groups, i, width, by_group, sums)
        for k in range(len(by_order)):
            weight = by_order[k]
            for j in range(width):
                out[i, j] += weight * sums[k + 1, j]


@compiled
def _apply(
    slope: Floats, part: Floats, i: int, vector: Floats, symmetric: Floats, pushed: Floats
) -> float:
    """Take row i of the lower half of D = slope ∘ part into D @ vector and trace(D symmetric)."""
    own, dot, trace = vector[i], 0.0, 0.0
    for j in range(i):
        entry = slope[j] * part[j]
        dot += entry * vector[j]
        trace += entry * symmetric[i, j]
        pushed[j] += entry * own
    diagonal: float = slope[i] * part[i]
    pushed[i] += dot + diagonal * own
    return 2 * trace + diagonal * float(symmetric[i, i])


@compiled
def add_slopes(
    left: Floats,
    right: Floats,
    labels: Ints,
    groups: Ints,
    by_order: Floats,
    vector: Floats,
    symmetric: Floats,
    pushed: Floats,
    traces: Floats,
) -> None:
    """Add D @ vector to `pushed` and trace(D symmetric) to `traces`, for each group and order.

    D is the kernel's derivative by a log weight. Leaving a factor z out of e_k gives
    e_k - z e_(k-1) + z² e_(k-2) ..., so the derivative by z is a polynomial in z whose coefficients
    all factors share. It can cancel, but it only steers the search.
    """
    size, orders = right.shape[1], len(by_order)
    by_group, sums = np.zeros((len(groups) + 1, size)), np.empty((orders + 1, size))
    coefficients, slope = np.empty((orders + 1, size)), np.empty(size)
    c0, c1, c2 = coefficients[0], coefficients[1], coefficients[2]
    for i in range(size):
        width = i + 1
        _one_row(left, right, labels, labels, groups, i, width, by_group, sums)
        for power in range(orders + 1):
            coefficients[power, :width] = by_order[power - 1] if power else 0.0
            for k in range(power, orders):
                weight = by_order[k]
                for j in range(width):
                    coefficients[power, j] += weight * sums[k - power, j]
        for k in range(orders):
            at, weights = len(groups) + k, np.full(width, by_order[k])
            traces[at] += _apply(weights, sums[k + 1], i, vector, symmetric, pushed[at])
        for g in range(len(groups)):
            own, other = by_group[g], by_group[_partner(groups, g)]
            if g == 0 or groups[g - 1, 3]:  # Horner's rule, once for each factor
                higher = coefficients[orders]
                for power in range(orders - 1, 2, -1):
                    for j in range(width):
                        slope[j] = coefficients[power, j] - (own[j] + other[j]) * higher[j]
                    higher = slope
                for j in range(width):
                    z = own[j] + other[j]
                    slope[j] = c0[j] - z * (c1[j] - z * (c2[j] - z * higher[j]))
            traces[g] += _apply(slope, own, i, vector, symmetric, pushed[g])
