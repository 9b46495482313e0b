"""XXᵀ for all products of up to k predictors, in O(n²dk) whatever the number of products.

With z_j the dot product of two rows' codes for predictor j, the order-k part is the k-th
elementary symmetric polynomial of z_1 ... z_d. The recurrence e_k += z_j e_(k-1) builds it
without the cancellation that Newton's identities suffer on outlying cells.
"""

import numpy as np

from honestfit.arrays import Floats
from honestfit.runtime.threads import map_list

_TILE_ENTRIES = 80_000  # all orders of a tile stay in a core's own cache
_WORTH_THREADS = 3e7


def product_kernels(
    left: Floats, right: Floats, blocks: list[slice], lowest: int, order: int
) -> Floats:
    """Shape (order - lowest + 1, left rows, right rows). Codes have shape (columns, rows)."""
    if order == 1:
        return (left.T @ right)[None]
    rows, width = left.shape[1], right.shape[1]
    kernels = np.empty((order - lowest + 1, rows, width))
    symmetric = left is right
    tiles, start = [], 0
    while start < rows:
        height = max(1, _TILE_ENTRIES // (2 * order * max(width - start * symmetric, 1)))
        tiles.append(slice(start, min(rows, start + height)))
        start += height

    def fill(tile: slice) -> None:
        first = tile.start if symmetric else 0
        sums = _tile(left[:, tile], right[:, first:], blocks, order)[lowest - 1 :]
        kernels[:, tile, first:] = sums
        if symmetric:
            kernels[:, first:, tile] = sums.transpose(0, 2, 1)

    work = rows * width * len(blocks) * order
    map_list(fill, tiles, "Building kernels", parallel=work > _WORTH_THREADS)
    return kernels


def _tile(left: Floats, right: Floats, blocks: list[slice], order: int) -> Floats:
    """The kernels of rungs 1 to `order`."""
    sums = np.zeros((order, left.shape[1], right.shape[1]))
    step = np.empty_like(sums)
    z = step[0]
    for seen, block in enumerate(blocks):
        np.dot(left[block].T, right[block], out=z)
        depth = min(seen + 1, order)
        np.multiply(sums[: depth - 1], z, out=step[1:depth])
        sums[:depth] += step[:depth]
    for k in range(1, order):
        sums[k] += sums[k - 1]
    return sums
