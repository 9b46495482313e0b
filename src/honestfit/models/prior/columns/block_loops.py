"""The compiled loops behind `factors` and `blocks`. Importing this module costs 0.4 s.

`values` and `nodes` have a row per factor and a column per table row. A block is a row of
`smooth` (its one-column factors, padded with -1) and a row of `local`: two factors, the corners
that each touches, and the second one's node count. Factor 0 is the constant, and stands in for a
missing local factor. Indices are unsigned so that numba does not test them for wrapping around.
"""

import numpy as np

from honestfit.arrays import Bools, Floats, Indices, Ints
from honestfit.runtime.compiled import compiled


@compiled
def locate(numbers: Floats, knots: Floats, gap: float, bins: Indices, along: Floats) -> None:
    """Find each number's interval between knots, and how far along that interval it lies."""
    for i in range(len(numbers)):
        bins[i], along[i] = 0, gap if np.isnan(numbers[i]) else numbers[i]
    # All rows bisect in step, which leaves no branch to mispredict.
    span = len(knots) - 1
    while span > 1:
        half = span // 2
        upper = knots[half:]
        for i in range(len(numbers)):
            bins[i] += half * (upper[bins[i]] <= along[i])
        span -= half
    upper = knots[1:]
    for i in range(len(numbers)):
        if np.isnan(along[i]):
            bins[i], along[i] = len(upper), 0.0
        else:
            along[i] = (along[i] - knots[bins[i]]) / (upper[bins[i]] - knots[bins[i]])


@compiled
def evaluate(
    bins: Indices,
    along: Floats,
    first: int,
    predictor: Ints,
    corners: Ints,
    extends: Bools,
    edges: Ints,
    table: Floats,
    values: Floats,
    nodes: Indices,
) -> None:
    """Look up the value of every stored factor, on the rows from `first` on."""
    rows = values.shape[1]
    for f in range(1, len(predictor)):
        if edges[f] == edges[f + 1]:
            continue
        own = table[edges[f] : edges[f + 1]]
        at, part = bins[predictor[f], first:], along[predictor[f], first:]
        low, high = (-np.inf, np.inf) if extends[f] else (0.0, 1.0)
        value, node = values[f], nodes[f]
        if corners[f] != 1:
            for i in range(rows):
                value[i] = own[at[i], 0] + own[at[i], 1] * min(max(part[i], low), high)
        if corners[f] == 2:
            for i in range(rows):
                node[i] = np.int32(own[at[i], 2])
        if corners[f] == 1:
            for i in range(rows):
                node[i], value[i] = np.int32(own[at[i], 2]) + (part[i] > 0.5), 0.0


@compiled
def _multiply(values: Floats, factors: Ints, out: Floats) -> None:
    left, right = values[max(factors[0], 0)], values[max(factors[1], 0)]
    for i in range(len(out)):
        out[i] = left[i] * right[i]
    for k in range(2, len(factors)):
        if factors[k] >= 0:
            other = values[factors[k]]
            for i in range(len(out)):
                out[i] *= other[i]


@compiled
def correlate(
    values: Floats,
    nodes: Indices,
    smooth: Ints,
    local: Ints,
    edges: Ints,
    target: Floats,
    weight: Floats,
    sums: Floats,
) -> None:
    """Add Σ target·column and Σ weight·column² to the row of `sums` for every column."""
    rows, one = values.shape[1], np.uint64(1)
    product = np.empty(rows)
    for b in range(len(smooth)):
        _multiply(values, smooth[b], product)
        out = sums[edges[b] : edges[b + 1]]
        node, share = nodes[local[b, 0]], values[local[b, 0]]
        node2, share2 = nodes[local[b, 1]], values[local[b, 1]]
        stride = np.uint64(local[b, 4])
        if local[b, 0] == 0:
            dot = energy = 0.0
            for i in range(rows):
                dot += target[i] * product[i]
                energy += weight[i] * product[i] * product[i]
            out[0, 0] += dot
            out[0, 1] += energy
            continue
        two, four = local[b, 2] == 2, local[b, 3] == 2
        for i in range(rows):
            corner = node[i] * stride + node2[i]
            dot, energy = target[i] * product[i], weight[i] * product[i] * product[i]
            up, down = share[i], 1.0 - share[i]
            if four:
                right, left = share2[i], 1.0 - share2[i]
                out[corner + one, 0] += dot * right * down
                out[corner + one, 1] += energy * (right * down) ** 2
                out[corner + stride + one, 0] += dot * right * up
                out[corner + stride + one, 1] += energy * (right * up) ** 2
                up, down = up * left, down * left
            out[corner, 0] += dot * down
            out[corner, 1] += energy * down * down
            if two:
                out[corner + stride, 0] += dot * up
                out[corner + stride, 1] += energy * up * up


@compiled
def expand(
    values: Floats,
    nodes: Indices,
    smooth: Ints,
    local: Ints,
    edges: Ints,
    column: Ints,
    scale: Floats,
    dense: Floats,
    places: Indices,
    entries: Floats,
) -> None:
    """Build the scaled design: a row of `dense` for each smooth block, and sparse `entries`."""
    rows = values.shape[1]
    product = np.empty(rows)
    filled = slot = 0
    for b in range(len(smooth)):
        out = dense[filled] if local[b, 0] == 0 else product
        _multiply(values, smooth[b], out)
        for i in range(rows):
            out[i] *= scale[i]
        if local[b, 0] == 0:
            filled += 1
            continue
        node, share = nodes[local[b, 0]], values[local[b, 0]]
        node2, share2 = nodes[local[b, 1]], values[local[b, 1]]
        stride = np.uint64(local[b, 4])
        for up in range(local[b, 2]):
            for right in range(local[b, 3]):
                own = column[edges[b] + up * local[b, 4] + right :]
                place, entry = places[slot], entries[slot]
                for i in range(rows):
                    entry[i] = product[i] * (share[i] if up else 1.0 - share[i])
                if local[b, 3] == 2:
                    for i in range(rows):
                        entry[i] *= share2[i] if right else 1.0 - share2[i]
                for i in range(rows):
                    place[i] = own[node[i] * stride + node2[i]]
                slot += 1


@compiled
def combine(
    values: Floats,
    nodes: Indices,
    smooth: Ints,
    local: Ints,
    edges: Ints,
    coefficients: Floats,
    out: Floats,
) -> None:
    """Add the design times `coefficients` to `out`."""
    rows, one = values.shape[1], np.uint64(1)
    product = np.empty(rows)
    for b in range(len(smooth)):
        _multiply(values, smooth[b], product)
        own = coefficients[edges[b] :]
        if local[b, 0] == 0:
            height = own[0]
            for i in range(rows):
                out[i] += height * product[i]
            continue
        node, share = nodes[local[b, 0]], values[local[b, 0]]
        node2, share2 = nodes[local[b, 1]], values[local[b, 1]]
        stride = np.uint64(local[b, 4])
        two, four = local[b, 2] == 2, local[b, 3] == 2
        for i in range(rows):
            corner = node[i] * stride + node2[i]
            height = own[corner]
            if two:
                height += share[i] * (own[corner + stride] - height)
            if four:
                far = own[corner + one] + share[i] * (
                    own[corner + stride + one] - own[corner + one]
                )
                height += share2[i] * (far - height)
            out[i] += height * product[i]


@compiled
def sparse_by_dense(places: Indices, entries: Floats, dense: Floats, out: Floats) -> None:
    """Add the sparse columns' products with `dense`, of shape (rows, columns), to `out`."""
    for slot in range(len(places)):
        for i in range(len(dense)):
            entry, place = entries[slot, i], places[slot, i]
            for j in range(dense.shape[1]):
                out[place, j] += entry * dense[i, j]


@compiled
def sparse_by_sparse(
    places: Indices, entries: Floats, places2: Indices, entries2: Floats, half: bool, out: Floats
) -> None:
    """Add the products of two sparse designs to `out`; if `half`, only half of out + outᵀ."""
    for slot in range(len(places)):
        place, entry = places[slot], entries[slot]
        for slot2 in range(slot + 1 if half else len(places2)):
            place2, entry2 = places2[slot2], entries2[slot2]
            share = 0.5 if half and slot2 == slot else 1.0
            for i in range(len(place)):
                out[place[i], place2[i]] += share * entry[i] * entry2[i]
