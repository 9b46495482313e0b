"""Products of factors, and their sums over rows, computed without holding the whole design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, Indices, Ints
from honestfit.models.prior.columns.factors import Factors, FactorValues, Located
from honestfit.state import State, StateDict, require

# Factors of distinct predictors, in ascending order, at most two of them local.
Block = tuple[int, ...]
INTERCEPT: Block = ()


@dataclass(frozen=True, eq=False)
class Blocks:
    """Several products of factors, in the arrays that the compiled loops read.

    A block is a grid with a node for every pair of its local factors' nodes. A block of smooth
    factors alone has a single node. The nodes of all blocks are numbered in one sequence.
    """

    smooth: Ints  # see `block_loops`
    local: Ints
    edges: Ints  # where each block's nodes are

    @classmethod
    def of(cls, blocks: Sequence[Block], factors: Factors) -> "Blocks":
        width = max([2, *map(len, blocks)])
        padded = [block + (0,) * (width - len(block)) for block in blocks]
        members = np.array(padded, dtype=np.int64).reshape(-1, width)
        corners = factors.corners[members]
        smooth = -np.sort(-np.where((corners == 0) & (members > 0), members, -1), axis=1)
        # The factor with more corners comes first, which leaves the loops fewer cases.
        first = np.argsort(-corners, axis=1, kind="stable")[:, :2]
        pair = np.take_along_axis(np.where(corners > 0, members, 0), first, axis=1)
        sizes = factors.sizes[pair]
        local = np.c_[pair, np.maximum(factors.corners[pair], 1), sizes[:, 1]]
        edges = np.r_[0, np.cumsum(sizes.prod(axis=1))]
        return cls(np.ascontiguousarray(smooth), np.ascontiguousarray(local), edges)

    @property
    def grids(self) -> tuple[Ints, Ints, Ints]:
        return self.smooth, self.local, self.edges

    @property
    def used(self) -> list[int]:
        """Return the factors that must be evaluated."""
        members = np.r_[self.smooth.ravel(), self.local[:, :2].ravel()]
        return [int(f) for f in np.unique(members[members > 0])]

    @property
    def slots(self) -> Ints:
        """Return how many nodes of each block one row touches, or 0 for a smooth block."""
        return np.asarray(self.local[:, 2] * self.local[:, 3] * (self.local[:, 0] > 0))

    def sums(self, factors: Factors, located: Located, target: Floats, weight: Floats) -> Floats:
        """Return each node's Σ target·column and Σ weight·column², in shape (nodes, 2)."""
        from honestfit.models.prior.columns.block_loops import correlate

        sums = np.zeros((self.edges[-1], 2))
        for rows, values, nodes in factors.only(self.used).pieces(located):
            correlate(values, nodes, *self.grids, target[rows], weight[rows], sums)
        return sums


@dataclass(frozen=True, eq=False)
class Surface(Blocks):
    """A function of the predictors, given by a coefficient for every node of some blocks."""

    coefficients: Floats

    def on(self, piece: FactorValues) -> Floats:
        from honestfit.models.prior.columns.block_loops import combine

        out = np.zeros(piece.values.shape[1])
        combine(piece.values, piece.nodes, *self.grids, self.coefficients, out)
        return out

    def at(self, factors: Factors, located: Located) -> Floats:
        pieces = factors.only(self.used).pieces(located)
        return np.concatenate([np.empty(0), *map(self.on, pieces)])

    def state(self) -> StateDict:
        return {"smooth": self.smooth, "local": self.local, "coefficients": self.coefficients}

    @classmethod
    def from_state(cls, state: State, factors: Factors) -> "Surface":
        """Read a surface, checking every index, because the compiled loops check none."""
        smooth = state.ints("smooth", None, None, within=range(-1, len(factors.kinds)))
        local = state.ints("local", len(smooth), 5, within=range(2**24))
        pair = local[:, :2]
        require(smooth.shape[1] > 1 and (local[:, 4] == factors.sizes[pair[:, 1]]).all(), "grid")
        require((local[:, 2:4] == np.maximum(factors.corners[pair], 1)).all(), "grid")
        require(
            (factors.corners[pair] > 0)[pair > 0].all() and (local[:, 2] >= local[:, 3]).all(),
            "grid",
        )
        edges = np.r_[0, np.cumsum(factors.sizes[pair].prod(axis=1))]
        surface = cls(smooth, local, edges, state.floats("coefficients", edges[-1]))
        require(np.diff(factors.edges)[surface.used].all(), "factor")
        return surface


@dataclass(frozen=True, eq=False)
class Columns:
    """The nodes of some blocks that have enough rows to be fitted, in the order of the blocks."""

    blocks: Blocks
    nodes: Ints

    @classmethod
    def of(cls, blocks: Sequence[Block], nodes: Sequence[Ints], factors: Factors) -> "Columns":
        grids = Blocks.of(blocks, factors)
        starts = np.repeat(grids.edges[:-1], np.fromiter(map(len, nodes), dtype=np.int64))
        return cls(grids, starts + np.concatenate([starts[:0], *nodes]))

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def owner(self) -> Ints:
        """Return the block to which each column belongs."""
        return np.searchsorted(self.blocks.edges, self.nodes, side="right") - 1

    def surface(self, coefficients: Floats) -> Surface:
        every = np.zeros(self.blocks.edges[-1])
        every[self.nodes] = coefficients
        return Surface(*self.blocks.grids, every)

    def products(self, other: "Columns", factors: Factors, located: Located, w: Floats) -> Floats:
        """Return XᵀWZ, where X holds these columns and Z the other ones.

        Smooth columns go to BLAS. A local block costs only the nodes that each row touches.
        """
        from honestfit.models.prior.columns.block_loops import sparse_by_dense, sparse_by_sparse

        same = other is self
        dense, dense2 = self._dense_count, other._dense_count
        # A last sparse column collects the nodes that are not fitted.
        sparse, sparse2 = len(self) - dense + 1, len(other) - dense2 + 1
        both_dense, both_sparse = np.zeros((dense, dense2)), np.zeros((sparse, sparse2))
        lower, upper = np.zeros((sparse, dense2)), np.zeros((sparse2, dense))
        root = np.sqrt(w)
        for piece in factors.only(self.blocks.used + other.blocks.used).pieces(located):
            left, places, entries = expanded = self._expand(piece, root[piece.rows])
            right, places2, entries2 = expanded if same else other._expand(piece, root[piece.rows])
            both_dense += left @ right.T
            sparse_by_sparse(places, entries, places2, entries2, same, both_sparse)
            if len(places):
                sparse_by_dense(places, entries, np.ascontiguousarray(right.T), lower)
            if len(places2) and not same:
                sparse_by_dense(places2, entries2, np.ascontiguousarray(left.T), upper)
        if same:
            both_sparse, upper = both_sparse + both_sparse.T, lower
        stacked = np.block([[both_dense, upper.T], [lower, both_sparse]])
        return stacked.take(self._stacked_at, axis=0).take(other._stacked_at, axis=1)

    def add_powers(
        self, piece: FactorValues, weights: Sequence[Floats], sums: list[Floats]
    ) -> None:
        """Add Σ weights[0]·column to sums[0] and, if given, Σ weights[1]·column² to sums[1].

        Weights have shape (k, rows). Sums have shape (columns + 1, k), and need `in_order`.
        """
        from honestfit.models.prior.columns.block_loops import sparse_by_dense

        dense, places, entries = self._expand(piece, piece.values[0])
        for power, (weight, out) in enumerate(zip(weights, sums, strict=True)):
            if power:
                dense *= dense
                entries *= entries
            by_row = np.ascontiguousarray(weight.T)
            out[: len(dense)] += dense @ by_row
            sparse_by_dense(places, entries, by_row, out[len(dense) :])

    def in_order(self, sums: Floats) -> Floats:
        return sums[self._stacked_at]

    @cached_property
    def _is_dense(self) -> Ints:
        return np.asarray(self.blocks.slots[self.owner] == 0, dtype=np.int64)

    @cached_property
    def _dense_count(self) -> int:
        return int(self._is_dense.sum())

    @cached_property
    def _stacked_at(self) -> Ints:
        """Return each column's position when the dense columns come first."""
        return np.argsort(np.argsort(-self._is_dense, kind="stable"))

    @cached_property
    def _sparse_column(self) -> Ints:
        column = np.full(self.blocks.edges[-1], len(self) - self._dense_count)
        column[self.nodes] = self._stacked_at - self._dense_count
        return column

    def _expand(self, piece: FactorValues, scale: Floats) -> tuple[Floats, Indices, Floats]:
        from honestfit.models.prior.columns.block_loops import expand

        shape = self.blocks.slots.sum(), len(scale)
        dense = np.empty((self._dense_count, len(scale)))
        out = dense, np.empty(shape, dtype=np.uint32), np.empty(shape)
        expand(piece.values, piece.nodes, *self.blocks.grids, self._sparse_column, scale, *out)
        return out
