"""Ways to deal rows into cells. Each depends on a row's own values, never on its batch."""

import heapq
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints, Keys
from honestfit.frozen import frozen
from honestfit.splits.keys import KeyCounts, scramble, uniform

TEST = -1  # the cell of held-out rows
_SHUFFLED_TOGETHER = 1 << 15
_FIRST_TRAINING_SHARE = 1 / 3
RUNS_PER_PERIOD = 2


@frozen
class RowDeal:
    """Independent rows: exactly `held_out` go to TEST, and the rest evenly to the cells."""

    rows: int
    held_out: int
    cells: int
    seed: int

    def deal(self, start: int, count: int) -> Ints:
        """The cells of rows number `start` to `start + count`."""
        first, last = start // _SHUFFLED_TOGETHER, (start + count - 1) // _SHUFFLED_TOGETHER
        blocks = [_shuffled(self, block) for block in range(first, max(first, last) + 1)]
        return np.concatenate(blocks)[start % _SHUFFLED_TOGETHER :][:count].astype(np.int64)


@lru_cache(maxsize=64)  # every pass over the rows asks again
def _shuffled(deal: RowDeal, block: int) -> NDArray[np.int32]:
    low = block * _SHUFFLED_TOGETHER
    high = min(deal.rows, low + _SHUFFLED_TOGETHER)
    held = high * deal.held_out // deal.rows - low * deal.held_out // deal.rows
    place = np.argsort(scramble(np.arange(low, high), deal.seed)) - held
    return np.where(place < 0, TEST, place % deal.cells).astype(np.int32)


@frozen
class KeyDeal:
    """Rows that share a key stay together, in cells of about equal size."""

    listed: KeyCounts | None
    cell: Ints
    unit: Ints
    test_share: float
    cells: int
    seed: int

    @classmethod
    def balanced(
        cls, listed: KeyCounts | None, test_share: float, cells: int, seed: int
    ) -> "KeyDeal":
        if listed is None:
            return cls(None, np.empty(0, np.int64), np.empty(0, np.int64), test_share, cells, seed)
        # Numbered by first appearance, so that renaming the groups changes nothing.
        unit = np.argsort(np.argsort(listed.first))
        order = np.argsort(scramble(unit, seed))
        sizes = listed.counts[order]
        held = int(np.sum(np.cumsum(sizes) - sizes / 2 < test_share * sizes.sum()))
        held = max(held, 1) if test_share else 0
        cell = np.full(len(order), TEST)
        training = order[held:][np.argsort(-sizes[held:], kind="stable")]
        loads = [(0, index) for index in range(min(cells, len(training)))]
        for key, size in zip(training.tolist(), listed.counts[training].tolist(), strict=True):
            load, cell[key] = loads[0]
            heapq.heapreplace(loads, (load + size, loads[0][1]))
        return cls(listed, cell, unit, test_share, len(loads), seed)

    def deal(self, keys: Keys) -> tuple[Ints, Ints]:
        """Each row's cell and unit."""
        if self.listed is not None:
            position = self.listed.position(keys)
            return self.cell[position], self.unit[position]
        unit = (scramble(keys, self.seed) >> np.uint64(1)).astype(np.int64)
        held = uniform(unit, self.seed) < self.test_share
        return np.where(held, TEST, (unit >> 32) % self.cells), unit


@frozen
class TimeDeal:
    """Consecutive periods. Period 0 only trains, and equal times stay together."""

    run_starts: Floats  # where each run of rows begins, after period 0
    test_start: float
    runs_per_period: int

    @classmethod
    def forward(cls, times: Floats, test_share: float, periods: int) -> "TimeDeal":
        times = np.sort(times)
        test_start = np.inf
        if test_share:
            test_start = times[min(round(len(times) * (1 - test_share)), len(times) - 1)]
            times = times[times < test_start]
        shares = np.linspace(_FIRST_TRAINING_SHARE, 1, periods * RUNS_PER_PERIOD, endpoint=False)
        starts = times[np.ceil(shares * (len(times) - 1)).astype(int)] if len(times) else times
        starts = np.unique(starts[starts > times[:1]])
        return cls(starts, float(test_start), RUNS_PER_PERIOD if len(starts) > periods else 1)

    @property
    def cells(self) -> int:
        return 1 - (-len(self.run_starts) // self.runs_per_period)

    def deal(self, times: Floats) -> tuple[Ints, Ints]:
        """Each row's period and run."""
        run = np.searchsorted(self.run_starts, times, side="right")
        return np.where(times >= self.test_start, TEST, -(-run // self.runs_per_period)), run
