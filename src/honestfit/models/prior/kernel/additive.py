"""A weighted sum of main effects and of all products of up to k predictors, as a kernel.

With z_j the kernel of predictor j, the products of order k sum to the k-th elementary symmetric
polynomial e_k(z_1 ... z_p), as in `design.kernel`. Here every part has a weight of its own, and
`slopes` differentiates by the logs of all of them at about the cost of two kernels.

Folds run on threads. `np.dot` holds the GIL while it clears its result, and `@` holds it whenever
the result is small, so the first is for small results and the second for large ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.features.interactions.kernel import include

_FEW_GROUPS = 100
_TILE_ENTRIES = 36_000  # near a core's own cache, yet long enough that threads seldom queue


@dataclass(frozen=True, eq=False)
class Factor:
    """One predictor inside products: the dot product of its columns, where its labels agree."""

    columns: slice
    label: int | None = None


@dataclass(frozen=True, eq=False)
class Features:
    """Some rows, ready for the kernel.

    Weights run: one per group of columns, one per row of labels, one per order from 2 up.
    """

    columns: Floats  # (columns, rows): main effects, then the factors' columns
    group_sizes: Ints
    labels: Ints  # (effects, rows): rows with equal labels share an effect; -1 shares none
    factors: tuple[Factor, ...]

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @property
    def main(self) -> slice:
        return slice(self.factors[0].columns.start if self.factors else None)

    def take(self, rows: Ints) -> "Features":
        return replace(self, columns=self.columns.take(rows, 1), labels=self.labels.take(rows, 1))

    def split(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The weights of each column, each row of labels and each order."""
        groups = len(self.group_sizes)
        orders = groups + len(self.labels)
        return weights[:groups].repeat(self.group_sizes), weights[groups:orders], weights[orders:]

    def by_group(self, by_column: Floats) -> Floats:
        sizes = self.group_sizes
        if by_column.ndim > 1 and len(sizes) <= _FEW_GROUPS:  # reduceat would hold the GIL
            return np.eye(len(sizes)).repeat(sizes, axis=1) @ by_column
        return np.add.reduceat(by_column, np.cumsum(sizes) - sizes)

    def mean_squares(self) -> Floats:
        """Of each group of columns, and then of each row of labels."""
        squares = np.einsum("ij,ij->i", self.columns, self.columns) / len(self)
        return np.append(self.by_group(squares), np.ones(len(self.labels)))


def cross_kernel(left: Features, right: Features, weights: Floats) -> Floats:
    """Return the whole kernel, of shape (left rows, right rows)."""
    by_column, by_label, _ = left.split(weights)
    scaled = left.columns[left.main] * by_column[left.main, None]
    mains = _with_labels(scaled.T @ right.columns[left.main], left, right, by_label)
    mains += product_kernel(left, right, weights)
    return mains


def product_kernel(left: Features, right: Features, weights: Floats) -> Floats:
    """Return the kernel of the products alone, of shape (left rows, right rows)."""
    kernel = np.zeros((len(left), len(right)))
    for rows, values in _product_tiles(left, right, weights):
        kernel[rows] = values
    return kernel


def kernel_times(left: Features, right: Features, weights: Floats, vector: Floats) -> Floats:
    """Return `cross_kernel @ vector`. Main effects meet the vector first, and fill no matrix."""
    by_column, by_label, _ = left.split(weights)
    coefficients = by_column[left.main] * (right.columns[left.main] @ vector)
    values: Floats = coefficients @ left.columns[left.main]
    for weight, ours, theirs in zip(by_label, left.labels, right.labels, strict=True):
        totals = np.bincount(theirs + 1, vector, ours.max(initial=0) + 2)
        values += weight * totals[ours + 1] * (ours >= 0)
    return values + products_times(left, right, weights, vector)


def products_times(left: Features, right: Features, weights: Floats, vector: Floats) -> Floats:
    """Return `product_kernel @ vector`, a few rows at a time."""
    values = np.zeros(len(left))
    for rows, kernel in _product_tiles(left, right, weights):
        values[rows] = np.dot(kernel, vector)
    return values


def _product_tiles(
    left: Features, right: Features, weights: Floats
) -> Iterator[tuple[slice, Floats]]:
    by_column, _, by_order = left.split(weights)
    if by_order.any():
        scaled = left.columns * by_column[:, None]
        for tile in _tiles(len(left), len(right), lower=False):
            sums = _tile_sums(scaled, left, right, tile, len(by_order) + 1)
            yield tile[0], _combine(by_order, sums[1:])


class OwnKernel:
    """The kernel of some rows with themselves. Only the lower triangle of `matrix` is valid."""

    def __init__(self, features: Features, weights: Floats, *, for_slopes: bool = False) -> None:
        self._features = features
        self._by_column, self._by_label, self._by_order = features.split(weights)
        self._scaled = features.columns * self._by_column[:, None]
        self._sums: list[tuple[tuple[slice, slice], Floats]] = []
        root = features.columns[features.main] * np.sqrt(self._by_column[features.main, None])
        self.matrix = _with_labels(root.T @ root, features, features, self._by_label)
        for tile in _tiles(len(features), len(features), lower=True) if features.factors else ():
            sums = _tile_sums(self._scaled, features, features, tile, len(self._by_order) + 1)
            self.matrix[tile] += _combine(self._by_order, sums[1:])
            if for_slopes:
                self._sums.append((tile, sums))

    def slopes(self, vector: Floats, symmetric: Floats) -> tuple[Floats, Floats]:
        """With D the derivative by each log weight: D @ vector, and trace(D @ symmetric)."""
        features = self._features
        columns, main = features.columns, features.main
        # For a column f whose outer product enters the kernel times G, elementwise, the two
        # results are f * (G @ (f * vector)) and f @ (G * symmetric) @ f. A main effect has G = 1.
        loaded = columns * vector
        pushed, traced = np.zeros(columns.shape), np.zeros(columns.shape)
        pushed[main] = loaded[main].sum(axis=1, keepdims=True)
        traced[main] = columns[main] @ symmetric
        order_pushed = np.zeros((len(self._by_order), len(vector)))
        order_traces = np.zeros(len(self._by_order))
        for (rows, others), sums in self._sums:
            # Each tile also stands for its mirror image, which its square on the diagonal lacks.
            beside = slice(rows.start)
            doubled = symmetric[rows, others].copy()
            doubled[:, beside] *= 2
            higher = sums[1:].reshape(-1, others.stop)
            order_pushed[:, rows] += np.dot(higher, vector[others]).reshape(len(order_traces), -1)
            order_pushed[:, beside] += vector[rows] @ sums[1:, :, beside]
            order_traces += np.dot(higher.reshape(len(order_traces), -1), doubled.ravel())
            for own, slope in self._factor_slopes((rows, others), sums):
                pushed[own, rows] += np.dot(loaded[own, others], slope.T)
                if rows.start:
                    pushed[own, beside] += loaded[own, rows] @ slope[:, beside]
                slope *= doubled
                traced[own, rows] += np.dot(columns[own, others], slope.T)
        pushed *= self._scaled
        vectors = [features.by_group(pushed)]
        traces = [features.by_group(np.einsum("ij,ij->i", traced, self._scaled))]
        for weight, labels in zip(self._by_label, features.labels, strict=True):
            same = _agree(labels, labels)
            vectors.append(weight * (same @ vector)[None])
            traces.append(weight * symmetric[same].sum(keepdims=True))
        vectors.append(self._by_order[:, None] * order_pushed)
        traces.append(self._by_order * order_traces)
        return np.concatenate(vectors), np.concatenate(traces)

    def _factor_slopes(
        self, tile: tuple[slice, slice], sums: Floats
    ) -> Iterator[tuple[slice, Floats]]:
        """Each factor's columns, and the kernel's derivative by their dot product.

        Leaving z out of e_k gives e_k - z e_(k-1) + z² e_(k-2) ..., a polynomial in z whose
        coefficients all factors share. It can cancel, but it only steers the search.
        """
        features, by_order = self._features, self._by_order
        coefficients = [_combine(by_order, sums[:-1])]
        for power in range(1, len(by_order)):
            higher = by_order[power:]
            coefficients.append(_combine(higher, sums[: len(higher)]) + by_order[power - 1])
        z, slope = np.empty_like(sums[0]), np.empty_like(sums[0])
        for factor in features.factors:
            _factor_kernel(self._scaled, features, features, factor, tile, z)
            np.multiply(z, by_order[-1], out=slope)
            for coefficient in coefficients[:0:-1]:
                np.subtract(coefficient, slope, out=slope)
                slope *= z
            np.subtract(coefficients[0], slope, out=slope)
            if factor.label is not None:
                labels = features.labels[factor.label]
                slope *= _agree(labels[tile[0]], labels[tile[1]])
            yield factor.columns, slope


def _agree(left: Ints, right: Ints) -> Bools:
    same: Bools = np.where(left < 0, -2, left)[:, None] == right
    return same


def _combine(weights: Floats, tiles: Floats) -> Floats:
    return np.asarray(weights @ tiles.reshape(len(tiles), -1)).reshape(tiles.shape[1:])


def _with_labels(kernel: Floats, left: Features, right: Features, by_label: Floats) -> Floats:
    for weight, ours, theirs in zip(by_label, left.labels, right.labels, strict=True):
        np.add(kernel, weight, out=kernel, where=_agree(ours, theirs))
    return kernel


def _tiles(rows: int, width: int, *, lower: bool) -> Iterator[tuple[slice, slice]]:
    stop = rows
    while stop:
        reach = stop if lower else width
        start = max(0, stop - max(4, _TILE_ENTRIES // reach))
        yield slice(start, stop), slice(0, reach)
        stop = start


def _factor_kernel(
    scaled: Floats,
    left: Features,
    right: Features,
    factor: Factor,
    tile: tuple[slice, slice],
    out: Floats,
) -> None:
    rows, others = tile
    ours, theirs = scaled[factor.columns, rows].T, right.columns[factor.columns, others]
    (np.matmul if len(theirs) > 1 else np.multiply)(ours, theirs, out=out)
    if factor.label is not None:
        out *= _agree(left.labels[factor.label, rows], right.labels[factor.label, others])


def _tile_sums(
    scaled: Floats, left: Features, right: Features, tile: tuple[slice, slice], order: int
) -> Floats:
    """e_1 ... e_order on one tile."""
    sums = np.zeros((order, tile[0].stop - tile[0].start, tile[1].stop))
    step = np.empty_like(sums)
    for seen, factor in enumerate(left.factors):
        _factor_kernel(scaled, left, right, factor, tile, step[0])
        include(sums[: seen + 1], step[: seen + 1])
    return sums
