"""XXᵀ for all products of up to k predictors, in O(n²dk) whatever the number of products.

With z_j the dot product of two rows' codes for predictor j, the order-k part is the k-th
elementary symmetric polynomial of z_1 ... z_d. The recurrence e_k += z_j e_(k-1) builds it
exactly. Newton's identities need only k matrix products, but cancel on outlying cells, so they
serve the numbers for which the loss is provably small and the recurrence adds the rest.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from honestfit.arrays import Floats
from honestfit.runtime.threads import map_list

Number = TypeVar("Number", int, float)

_TILE_ENTRIES = 80_000  # all orders of a tile stay in a core's own cache
_MOST_CANCELLATION = 50.0  # a ratio of sizes, which loses under two digits


def symmetric_sums(values: Iterable[Number], order: int) -> list[Number]:
    """Return the elementary symmetric polynomials e_0 ... e_order of plain numbers.

    Applied to the predictors' widths, they count the terms of each order.
    """
    sums: list[Any] = [1] + [0] * order
    for value in values:
        for k in range(order, 0, -1):
            sums[k] += value * sums[k - 1]
    return sums


def product_kernels(
    left: Floats, right: Floats, blocks: list[slice], lowest: int, order: int
) -> Floats:
    """Return the kernel of all products up to each order from `lowest` to `order`.

    `left` and `right` are codes of shape (columns, rows), and `blocks` gives each predictor's
    columns. The result has shape (order - lowest + 1, left rows, right rows).
    """
    if order == 1:
        return (left.T @ right)[None]
    rows, width, symmetric = left.shape[1], right.shape[1], left is right
    single = [block.start for block in blocks if block.stop - block.start == 1]
    stable = _stable_columns(left if symmetric else np.hstack([left, right]), single, order)
    rest = [block for block in blocks if block.stop > block.start and block.start not in stable]
    left_powers = _powers(left[sorted(stable)], order)
    right_powers = left_powers if symmetric else _powers(right[sorted(stable)], order)
    kernels = np.empty((order - lowest + 1, rows, width))
    # Matrix products want taller tiles than the recurrence does.
    least_height = 1 if len(stable) < 8 * len(rest) else min(64, len(stable) // 2)
    tiles, start = [], 0
    while start < rows:
        tile_width = width - start if symmetric else width  # half of a symmetric kernel is copied
        height = max(_TILE_ENTRIES // (2 * order * max(tile_width, 1)), least_height, 1)
        tiles.append(slice(start, min(rows, start + height)))
        start += height

    def fill(tile: slice) -> None:
        first = tile.start if symmetric else 0
        sums = left_powers[..., tile].mT @ right_powers[..., first:]
        if stable:
            sums = _from_power_sums(sums)
        _add_predictors(sums, left[:, tile], right[:, first:], rest)
        for k in range(1, order):
            sums[k] += sums[k - 1]
        kernels[:, tile, first:] = sums[lowest - 1 :]
        if symmetric:
            kernels[:, first:, tile] = sums[lowest - 1 :].mT

    map_list(fill, tiles, "Building kernels")
    return kernels


def _powers(codes: Floats, order: int) -> Floats:
    powers = np.empty((order, *codes.shape))
    powers[0] = codes
    for k in range(1, order):
        np.multiply(powers[k - 1], codes, out=powers[k])
    return powers


def _from_power_sums(power_sums: Floats) -> Floats:
    """Apply Newton's identities, k e_k = e_(k-1) p_1 - e_(k-2) p_2 + ... ± p_k."""
    power_sums[1::2] *= -1
    sums = power_sums.copy()
    for k in range(1, len(sums)):
        sums[k] += np.einsum("i...,i...->...", sums[:k], power_sums[k - 1 :: -1])
        sums[k] *= 1 / (k + 1)
    return sums


def _stable_columns(codes: Floats, candidates: list[int], order: int) -> set[int]:
    """Return the columns on which Newton's identities lose under two digits in every row.

    With every sign made positive the identities bound their own terms, and by Cauchy-Schwarz
    it is enough to compare that bound with each row's kernel with itself.
    """
    stable = np.array(candidates, dtype=np.int64)
    signs = (-1.0) ** np.arange(order)[:, None]
    while len(stable) > order + 1:
        squares = codes[stable] ** 2
        with np.errstate(over="ignore", invalid="ignore"):
            power_sums = _powers(squares, order).sum(axis=1)
            bound = _from_power_sums(power_sums * signs).sum(axis=0)
            cancels = ~(bound <= _MOST_CANCELLATION * _from_power_sums(power_sums).sum(axis=0))
        if not cancels.any() and np.isfinite(bound).all():
            return set(stable.tolist())
        stable = np.delete(stable, np.argmax(squares[:, cancels | ~np.isfinite(bound)], axis=0))
    return set()


def _add_predictors(sums: Floats, left: Floats, right: Floats, blocks: list[slice]) -> None:
    """Bring each block's z into e_1 ... e_k in place, by the recurrence e_k += z e_(k-1)."""
    step = np.empty_like(sums)
    for block in blocks:
        np.dot(left[block].T, right[block], out=step[0])
        np.multiply(sums[:-1], step[0], out=step[1:])
        sums += step
