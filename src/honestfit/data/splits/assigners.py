"""Ways to assign rows to cells. Each depends on a row's own values, never on its batch."""

import heapq
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints, Keys
from honestfit.data.keys import KeyCounts, scramble, uniform
from honestfit.tables.columns import Labels

TEST = -1  # the cell of held-out rows
_SHUFFLED_TOGETHER = 1 << 15  # rows; shuffling in blocks keeps the memory bounded
_FIRST_TRAINING_SHARE = 1 / 3  # of rows in time order, which are never tested
_RUNS_PER_PERIOD = 2  # ten periods alone would be too few units for an interval


@dataclass(frozen=True, eq=False)
class RowAssigner:
    """Assigns independent rows at random: exactly `held_out` to TEST, the rest evenly to cells."""

    rows: int
    held_out: int
    cells: int
    seed: int

    def assign(self, start: int, count: int) -> Ints:
        """Return the cells of rows number `start` to `start + count`."""
        first, last = start // _SHUFFLED_TOGETHER, (start + count - 1) // _SHUFFLED_TOGETHER
        blocks = [_shuffled(self, block) for block in range(first, max(first, last) + 1)]
        return np.concatenate(blocks)[start % _SHUFFLED_TOGETHER :][:count].astype(np.int64)


@lru_cache(maxsize=64)  # every pass over the rows asks again
def _shuffled(assigner: RowAssigner, block: int) -> NDArray[np.int32]:
    """Return the cells of one block of rows, which takes its share of those held out."""
    low = block * _SHUFFLED_TOGETHER
    high = min(assigner.rows, low + _SHUFFLED_TOGETHER)
    held = high * assigner.held_out // assigner.rows - low * assigner.held_out // assigner.rows
    place = np.argsort(scramble(np.arange(low, high), assigner.seed)) - held
    return np.where(place < 0, TEST, place % assigner.cells).astype(np.int32)


@dataclass(frozen=True, eq=False)
class GroupAssigner:
    """Assigns rows that share a key to the same cell, keeping the cells about equal in size."""

    listed: KeyCounts | None  # None if the groups are too many to list
    cell: Ints  # of each listed group
    unit: Ints
    test_share: float
    cells: int
    seed: int

    @classmethod
    def balanced(
        cls, listed: KeyCounts | None, test_share: float, cells: int, seed: int
    ) -> "GroupAssigner":
        """Hold out a random share of the groups, and put each other one in the emptiest cell.

        Groups are placed from the largest down. If they are too many to list, their hashes place
        them.
        """
        if listed is None:
            return cls(None, np.empty(0, np.int64), np.empty(0, np.int64), test_share, cells, seed)
        # Numbered by first appearance, so that renaming the groups changes nothing.
        unit = np.argsort(np.argsort(listed.first))
        order = np.argsort(scramble(unit, seed))
        sizes = listed.counts[order]
        middles = np.cumsum(sizes) - sizes / 2
        held = int(np.sum(middles < test_share * sizes.sum()))
        held = max(held, 1) if test_share else 0
        cell = np.full(len(order), TEST)
        training = order[held:][np.argsort(-sizes[held:], kind="stable")]
        loads = [(0, index) for index in range(min(cells, len(training)))]
        for key, size in zip(training.tolist(), listed.counts[training].tolist(), strict=True):
            load, emptiest = loads[0]
            cell[key] = emptiest
            heapq.heapreplace(loads, (load + size, emptiest))
        return cls(listed, cell, unit, test_share, len(loads), seed)

    def assign(self, keys: Keys) -> tuple[Ints, Ints]:
        """Return each row's cell and unit."""
        if self.listed is not None:
            position = self.listed.position(keys)
            return self.cell[position], self.unit[position]
        unit = (scramble(keys, self.seed) >> np.uint64(1)).astype(np.int64)
        held = uniform(unit, self.seed) < self.test_share
        return np.where(held, TEST, (unit >> 32) % self.cells), unit


@dataclass(frozen=True, eq=False)
class FoldAssigner:
    """Assigns rows to the folds that the user gave them.

    A fold is one cell. If there are only two, each is cut into three cells, since a model that is
    trained on a single cell has nothing to hold out while it is tuned.
    """

    labels: tuple[str, ...]

    @property
    def parts(self) -> int:
        return 3 if len(self.labels) == 2 else 1

    @property
    def cells(self) -> int:
        return len(self.labels) * self.parts

    def label_of(self, cell: int) -> str:
        return self.labels[cell // self.parts]

    def assign(self, folds: Labels, unit: Ints) -> Ints:
        """Return each row's cell. Within a fold, the rows of a unit stay together."""
        place = {label: index for index, label in enumerate(self.labels)}
        fold = np.array([place.get(name, 0) for name in [*folds.names, ""]])[folds.codes]
        return np.asarray(fold * self.parts + unit % self.parts)


@dataclass(frozen=True, eq=False)
class TimeAssigner:
    """Assigns rows to consecutive periods. Period 0 only trains, and equal times stay together."""

    run_starts: Floats  # where each run of rows begins, after period 0
    test_start: float
    runs_per_period: int

    @classmethod
    def forward(cls, times: Floats, test_share: float, periods: int) -> "TimeAssigner":
        """Hold out the latest share, and cut all but the first third of the rest into periods."""
        times = np.sort(times)
        test_start = np.inf
        if test_share:
            test_start = times[min(round(len(times) * (1 - test_share)), len(times) - 1)]
            times = times[times < test_start]
        shares = np.linspace(_FIRST_TRAINING_SHARE, 1, periods * _RUNS_PER_PERIOD, endpoint=False)
        starts = times[np.ceil(shares * (len(times) - 1)).astype(int)] if len(times) else times
        starts = np.unique(starts[starts > times[:1]])
        return cls(starts, float(test_start), _RUNS_PER_PERIOD if len(starts) > periods else 1)

    @property
    def cells(self) -> int:
        return 1 + math.ceil(len(self.run_starts) / self.runs_per_period)

    def assign(self, times: Floats) -> tuple[Ints, Ints]:
        """Return each row's period, and its run, which is its unit."""
        run = np.searchsorted(self.run_starts, times, side="right")
        period = (run + self.runs_per_period - 1) // self.runs_per_period
        return np.where(times >= self.test_start, TEST, period), run
