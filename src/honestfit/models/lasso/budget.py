"""What a lasso costs, which route it takes, and how much of it fits in memory at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.lasso.paths import ALL_AT_ONCE, Path
from honestfit.runtime.threads import MAX_THREADS

# Arrays alive at once: with a value per term and path, and with a value per pair of working terms.
_TERM_COPIES, _GRAM_COPIES = 8, 5
_MOST_FLOPS = 1e14  # about an hour
_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Budget:
    """The lasso's memory: half for what grows with the design, and half for working sets."""

    rows: Rows
    design: Design

    @property
    def _values(self) -> int:
        return self.rows.memory // 16

    @property
    def _in_flight(self) -> int:
        """Return how many batches' summaries may wait to be merged, on any machine."""
        return 0 if self.rows.small else MAX_THREADS

    @property
    def from_grams(self) -> bool:
        """Say whether a Gram matrix of all terms for each cell beats repeated passes."""
        count = self.design.count
        fits = (2 + self._in_flight) * len(self.rows.cell_sizes) * (count + 2) ** 2 <= self._values
        return not count or (fits and count <= max(ALL_AT_ONCE, self.rows.n // 4))

    @property
    def most_paths(self) -> int:
        shared = self.design.order + (2 + self._in_flight) * len(self.rows.cell_sizes)
        return (self._values // max(self.design.count, 1) - shared) // (
            _TERM_COPIES + self._in_flight
        )

    def flops(self, paths: int) -> float:
        if self.most_paths < paths:
            return math.inf
        n, count = self.rows.n, self.design.count
        working = min(count, ALL_AT_ONCE + n // 8, 2_000)
        solving = paths * (10 * working**3 + 1e5 * working)
        if self.from_grams:
            return float(n * count**2 + solving)
        # A pass with few residuals waits on memory, and sorting the terms is not matrix work.
        checking = count * (n * (2 * paths + 16) + 2_000 * paths)
        return float(_ROUNDS * (checking + paths * n * working**2 / 2) + solving)

    def require(self, paths: int) -> None:
        size = f"A lasso of order {self.design.order} has {self.design.count:,} terms"
        if self.most_paths < paths:
            raise InputError(
                f"{size}, too many to check in {self.rows.memory / 2**20:,.0f} MB. "
                "Lower --order, drop columns or raise --memory."
            )
        if self.flops(paths) > _MOST_FLOPS:
            raise InputError(
                f"{size}, which would take hours on {self.rows.n:,} rows. "
                "Lower --order, drop columns or use fewer rows with --rows."
            )

    def rounds(self, paths: Sequence[Path]) -> Iterator[list[Path]]:
        """Group the paths whose working sets fit together, and end any that cannot fit alone."""
        group: list[Path] = []
        largest = 0
        for path in paths:
            values = (_GRAM_COPIES + self._in_flight) * len(path.working) ** 2
            if values > self._values:
                path.obstacle = f"{len(path.working):,} terms at once need more --memory"
                continue
            if (len(group) + 1) * max(largest, values) > self._values:
                yield group
                group, largest = [], 0
            group.append(path)
            largest = max(largest, values)
        if group:
            yield group
