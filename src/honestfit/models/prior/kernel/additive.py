"""A weighted sum of main effects and of all products of up to k predictors, as a kernel.

With z_j the kernel of predictor j, the products of order k sum to the k-th elementary symmetric
polynomial e_k(z_1 ... z_p), as in `features.interactions.kernel` (Duvenaud, Nickisch and Rasmussen,
2011). Here every part has a weight of its own, and `slopes` differentiates by the logs of all of
them at about the cost of two kernels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from honestfit.arrays import Bools, Floats, Ints

_TILE_ROWS = 400  # the features of so many rows stay in a core's own cache


@dataclass(frozen=True, eq=False)
class Factor:
    """One predictor inside products: the dot product of its columns, where its labels agree."""

    columns: slice
    label: int | None = None


@dataclass(frozen=True, eq=False)
class Features:
    """Some rows as the kernel reads them.

    The kernel's weights come in this order: one for each group of columns, one for each row of
    labels, and one for each order from 2 up.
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
        """Return the weights of each column, each row of labels and each order."""
        groups = len(self.group_sizes)
        orders = groups + len(self.labels)
        return weights[:groups].repeat(self.group_sizes), weights[groups:orders], weights[orders:]

    @cached_property
    def group_starts(self) -> Ints:
        return np.cumsum(self.group_sizes) - self.group_sizes

    @cached_property
    def factor_groups(self) -> Ints:
        """The groups of columns inside products, as `product_loops` describes them."""
        groups = [
            (
                start,
                start + size,
                -1 if factor.label is None else factor.label,
                start + size == factor.columns.stop,
            )
            for factor in self.factors
            for start, size in zip(
                self.group_starts.tolist(), self.group_sizes.tolist(), strict=True
            )
            if factor.columns.start <= start < factor.columns.stop
        ]
        return np.array(groups, dtype=np.int64).reshape(-1, 4)

    def mean_squares(self) -> Floats:
        """Return the mean square of each group of columns, and then of each row of labels."""
        squares = np.einsum("ij,ij->i", self.columns, self.columns) / len(self)
        return np.append(np.add.reduceat(squares, self.group_starts), np.ones(len(self.labels)))


def cross_kernel(left: Features, right: Features, weights: Floats) -> Floats:
    """Return the whole kernel, of shape (left rows, right rows)."""
    by_column, by_label, _ = left.split(weights)
    scaled = left.columns[left.main] * by_column[left.main, None]
    mains = _with_labels(scaled.T @ right.columns[left.main], left, right, by_label)
    mains += product_kernel(left, right, weights)
    return mains


def kernel_times(left: Features, right: Features, weights: Floats, vector: Floats) -> Floats:
    """Return `cross_kernel @ vector`. Main effects meet the vector first, and fill no matrix."""
    by_column, by_label, _ = left.split(weights)
    coefficients = by_column[left.main] * (right.columns[left.main] @ vector)
    values: Floats = coefficients @ left.columns[left.main]
    for weight, ours, theirs in zip(by_label, left.labels, right.labels, strict=True):
        totals = np.bincount(theirs + 1, vector, ours.max(initial=0) + 2)
        values += weight * totals[ours + 1] * (ours >= 0)
    return values + products_times(left, right, weights, vector)


def product_kernel(left: Features, right: Features, weights: Floats) -> Floats:
    """Return the kernel of the products alone, of shape (left rows, right rows)."""
    kernel = np.zeros((len(left), len(right)))
    for rows, tile in _product_tiles(left, right, weights):
        kernel[:, rows] = tile
    return kernel


def products_times(left: Features, right: Features, weights: Floats, vector: Floats) -> Floats:
    """Return `product_kernel @ vector`, a few of the right rows at a time."""
    values = np.zeros(len(left))
    for rows, tile in _product_tiles(left, right, weights):
        values += tile @ vector[rows]
    return values


def own_kernel(features: Features, weights: Floats) -> Floats:
    """Return the kernel of some rows with themselves. Only its lower triangle is valid."""
    by_column, by_label, _ = features.split(weights)
    root = features.columns[features.main] * np.sqrt(by_column[features.main, None])
    kernel = _with_labels(root.T @ root, features, features, by_label)
    for rows, tile in _product_tiles(features, features, weights, lower=True):
        kernel[:, rows] += tile
    return kernel


def slopes(
    features: Features, weights: Floats, vector: Floats, symmetric: Floats
) -> tuple[Floats, Floats]:
    """Return D @ vector and trace(D @ symmetric) for the kernel's derivative D by each log weight.

    These are all that the gradient and the average information of the marginal likelihood need.
    """
    from honestfit.models.prior.kernel.product_loops import add_slopes

    by_column, by_label, by_order = features.split(weights)
    groups, main = features.factor_groups, features.main
    columns, scaled = features.columns, features.columns * by_column[:, None]
    # A main effect's column f enters the kernel as the outer product f fᵀ.
    main_starts = features.group_starts[: len(features.group_sizes) - len(groups)]
    vectors = [np.add.reduceat(scaled[main] * (columns[main] @ vector)[:, None], main_starts)]
    traces = [np.add.reduceat(np.vecdot(columns[main] @ symmetric, scaled[main]), main_starts)]
    count, by_order = len(groups) + len(by_order), _to_fourth_order(by_order)
    traced = np.zeros(len(groups) + len(by_order))
    pushed = np.zeros((len(traced), len(vector)))
    if len(groups):
        add_slopes(
            scaled, columns, features.labels, groups, by_order, vector, symmetric, pushed, traced
        )
    vectors.append(pushed[: len(groups)])
    traces.append(traced[: len(groups)])
    for weight, labels in zip(by_label, features.labels, strict=True):
        same = _agree(labels, labels)
        vectors.append(weight * (same @ vector)[None])
        traces.append(weight * symmetric[same].sum(keepdims=True))
    return np.vstack([*vectors, pushed[len(groups) : count]]), np.hstack(
        [*traces, traced[len(groups) : count]]
    )


def _product_tiles(
    left: Features, right: Features, weights: Floats, *, lower: bool = False
) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of the right rows, and the kernel of products between them and all left rows."""
    by_column, _, by_order = left.split(weights)
    if not by_order.any():
        return
    from honestfit.models.prior.kernel.product_loops import add_products

    scaled, by_order = left.columns * by_column[:, None], _to_fourth_order(by_order)
    for start in range(0, len(right), _TILE_ROWS):
        rows = slice(start, start + _TILE_ROWS)
        columns = np.ascontiguousarray(right.columns[:, rows])
        labels = np.ascontiguousarray(right.labels[:, rows])
        tile = np.zeros((len(left), columns.shape[1]))
        past_diagonal = -start if lower else _TILE_ROWS
        add_products(
            scaled, columns, left.labels, labels, right.factor_groups, by_order, past_diagonal, tile
        )
        yield rows, tile


def _to_fourth_order(by_order: Floats) -> Floats:
    return np.append(by_order, np.zeros(max(0, 3 - len(by_order))))


def _agree(left: Ints, right: Ints) -> Bools:
    same: Bools = np.where(left < 0, -2, left)[:, None] == right
    return same


def _with_labels(kernel: Floats, left: Features, right: Features, by_label: Floats) -> Floats:
    for weight, ours, theirs in zip(by_label, left.labels, right.labels, strict=True):
        np.add(kernel, weight, out=kernel, where=_agree(ours, theirs))
    return kernel
