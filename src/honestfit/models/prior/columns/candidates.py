"""Propose blocks for the score test, mostly by extending those that already help."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import comb, prod

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.features.survey import MAX_LEVELS
from honestfit.models.prior.columns.blocks import INTERCEPT, Block, Blocks, Columns
from honestfit.models.prior.columns.factors import Factors, Located

# A node of a grid gets a column if its hats' squares sum to this over the sample's rows.
LEAST_NODE_ROWS = 0.5
_MOST_ADDED_COLUMNS = 1800
_LARGEST_GRID = 12_000
_MOST_PARENTS, _MOST_CONSIDERED = 400, 30_000
_SEED_NODES = 26  # enough for a node per hour of the day
_MOST_PAIRED, _MOST_SEEDED_TRIPLES, _LARGEST_SEED = 100, 150, 400
_APPEAL = {"line": 1.0, "rank": 1.0, "levels": 1.0, "curve": 0.5, "linear_bsplines": 0.4}


@dataclass(frozen=True, eq=False)
class TermLibrary:
    """What is known about possible blocks without the target, and so is shared by the folds."""

    factors: Factors
    sample: Located
    order: int
    most_columns: int
    _nodes: dict[Block, Ints] = field(default_factory=dict)

    @cached_property
    def owners(self) -> list[int]:
        return list(self.factors.predictor.tolist())

    @cached_property
    def is_local(self) -> list[bool]:
        return list((self.factors.corners > 0).tolist())

    def predictors(self, block: Block) -> tuple[int, ...]:
        return tuple(self.owners[f] for f in block)

    def informative(self, blocks: Iterable[Block], training: Located) -> list[Block]:
        """Drop the products of a predictor that is constant in the training rows.

        They would pass for their other factors, and then be multiplied by values that no training
        row had.
        """
        still = set(np.flatnonzero(~training.varies[self.factors.predictor[1:]]) + 1)
        return [block for block in blocks if len(block) == 1 or still.isdisjoint(block)]

    def nodes(self, block: Block) -> Ints:
        """Return the nodes that get a column. If there are too many, those with most rows do."""
        grid = tuple(f for f in block if self.is_local[f])
        if grid not in self._nodes:
            ones = np.ones(len(self.sample))
            rows = Blocks.of([grid], self.factors).sums(self.factors, self.sample, ones, ones)[:, 1]
            if len(grid) == 1 and self.factors.kinds[grid[0]] == "levels":
                rows[1:] += LEAST_NODE_ROWS  # a level that the sample missed still has rows
            fullest = np.argsort(-rows.round(6), kind="stable")[
                : min(MAX_LEVELS, self.most_columns * 3 // 4)
            ]
            self._nodes[grid] = np.sort(fullest[: max(1, np.sum(rows >= LEAST_NODE_ROWS))])
        return self._nodes[grid]

    def width(self, block: Block) -> int:
        return len(self.nodes(block))

    def columns(self, blocks: list[Block]) -> Columns:
        return Columns.of(blocks, [self.nodes(block) for block in blocks], self.factors)

    @cached_property
    def plain(self) -> list[Block]:
        """Return the blocks of `y ~ .`, narrowest first, as far as the limit on columns allows."""
        mains = [(f,) for f in self.factors.of_kind("slope", "gap", "levels")]
        mains.sort(key=self.width)
        fits = np.cumsum([self.width(block) for block in mains]) < self.most_columns
        return [INTERCEPT, *mains[: int(fits.sum())]]

    def room(self, blocks: list[Block]) -> int:
        """Return how many columns may still be added. Main effects count only against memory."""
        widths = {block: self.width(block) for block in blocks}
        plain = sum(widths.get(block, 0) for block in self.plain)
        return min(self.most_columns, plain + _MOST_ADDED_COLUMNS) - sum(widths.values())

    def is_memory_limited(self, blocks: list[Block]) -> bool:
        """Say whether memory limits the columns, and these blocks have used most of them."""
        return self.widest == self.most_columns and 2 * self.room(blocks) < self.most_columns

    @property
    def widest(self) -> int:
        """Return the most columns that a model can have."""
        return sum(map(self.width, self.plain)) + self.room(self.plain)

    @cached_property
    def _appeal(self) -> Floats:
        """Rate how likely each factor is to help, before the target is seen. Coarse ones lead."""
        seen: Counter[tuple[int, str]] = Counter()
        appeal = []
        for key in zip(self.owners, self.factors.kinds, strict=True):
            appeal.append(_APPEAL.get(key[1], 0.0) * 0.6 ** seen[key])
            seen[key] += 1
        return np.array(appeal)

    def finer(self, block: Block) -> Block | None:
        """Return the same block with all of its hats one step finer, if there is such a step."""
        kinds, owners = (*self.factors.kinds, ""), self.owners
        finer = tuple(
            f + (kinds[f] == kinds[f + 1] == "linear_bsplines" and owners[f] == owners[f + 1])
            for f in block
        )
        small = self.factors.sizes[list(finer)].prod() <= _LARGEST_GRID
        return finer if finer != block and small else None

    def _importance(self, support: Mapping[Block, float]) -> Floats:
        """Return, for each factor, how much its predictor matters in the current model."""
        total = np.zeros(len(self.factors.names) + 1)
        for block, amount in support.items():
            for f in block:
                total[self.owners[f]] += max(amount, 0.0)
        return total[self.factors.predictor]

    def leading(self, factors: list[int], support: Mapping[Block, float], most: int) -> list[int]:
        """Return at most `most` of these factors, preferring the predictors that matter."""
        order = np.argsort(-self._importance(support)[factors].round(3), kind="stable")
        return sorted(factors[k] for k in order[:most])

    def seeds(self, support: Mapping[Block, float]) -> list[Block]:
        """Return the blocks that are always tested: curves, plain pairs and, if few, triples."""
        splines = [
            f
            for f in self.factors.of_kind("linear_bsplines")
            if self.factors.sizes[f] <= _SEED_NODES
        ]
        finest = {self.owners[f]: f for f in splines}.values()
        curves = self.factors.of_kind("rank", "curve", "levels")
        seeds: list[Block] = [(f,) for f in (*curves, *finest)]
        plain = self.leading(self.factors.of_kind("line", "levels"), support, _MOST_PAIRED)
        products: list[Block] = list(combinations(plain, 2)) if self.order > 1 else []
        if self.order > 2 and comb(len(plain), 3) <= _MOST_SEEDED_TRIPLES:
            # `screen` has the triples without a category.
            triples = combinations(plain, 3)
            products += [b for b in triples if sum(self.is_local[f] for f in b) in (1, 2)]
        sizes = self.factors.sizes.tolist()
        seeds += [block for block in products if prod(sizes[f] for f in block) <= _LARGEST_SEED]
        return [block for block in seeds if block not in support]

    def extensions(
        self, support: Mapping[Block, float], local: bool, count: int, skipped: Container[Block]
    ) -> list[Block]:
        """Return the most promising blocks that add or swap one factor of a fitted block."""
        promise: dict[Block, float] = {(f,): 1.0 for f in self.factors.of_kind("line", "levels")}
        used = np.zeros(len(self.owners), dtype=bool)
        for block, amount in support.items():
            if block and self.factors.kinds[block[0]] == "slope":
                block = (self.factors.kinds.index("line", block[0]),)  # its twin in products
            used[list(block)] |= amount > 3
            for parent in (block, *(block[:k] + block[k + 1 :] for k in range(len(block)))):
                promise[parent] = promise.get(parent, 0.0) + max(amount, 0.0)
        parents = [parent for parent in promise if len(parent) < self.order]
        parents = sorted(parents, key=lambda p: -round(promise[p], 3))[:_MOST_PARENTS]
        appeal = np.where(used, np.sqrt(self._appeal), self._appeal / 2)
        appeal *= (1 + self._importance(support)) ** 0.25
        priority = np.outer([(1 + promise[parent]) ** 0.5 for parent in parents], appeal)
        grids = Blocks.of(parents, self.factors)
        locals_ = np.add.outer((grids.local[:, :2] > 0).sum(axis=1), self.factors.corners > 0)
        allowed = (locals_ > 0) & (locals_ <= 2) if local else locals_ == 0
        allowed &= np.outer(np.diff(grids.edges), self.factors.sizes) <= _LARGEST_GRID
        for members in np.c_[grids.smooth, grids.local[:, :2]].T:
            allowed &= self.factors.predictor[members.clip(min=0), None] != self.factors.predictor
        places = np.flatnonzero(allowed & (priority > 0))
        places = places[np.argsort(-priority.ravel()[places].round(3), kind="stable")]
        found: dict[Block, None] = {}
        for place in places[:_MOST_CONSIDERED].tolist():
            parent_at, factor = divmod(place, len(appeal))
            if parents[parent_at] or self.factors.kinds[factor] != "line":
                block = tuple(sorted((*parents[parent_at], factor)))
                if block not in support and block not in skipped:
                    found[block] = None
                    if len(found) == count:
                        break
        return list(found)
