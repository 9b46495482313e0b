"""A cell and a unit for every row, and folds as sets of cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from honestfit.arrays import Bools, Ints, Keys
from honestfit.data.census import Census
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.roles import Roles, Usable
from honestfit.data.splits.assigners import (
    TEST,
    FoldAssigner,
    GroupAssigner,
    RowAssigner,
    TimeAssigner,
)
from honestfit.data.splits.copies import Copies, whole_row_keys

FOLDS = 10
INNER_FOLDS = 3
# With both groups and time, each fold tests later rows of groups that it has not seen.
_GROUP_LANES, _PERIODS_WITH_GROUPS = 3, 4

Scheme = Literal["rows", "copies", "groups", "time"]


@dataclass(frozen=True)
class Fold:
    """Cells to fit on, and cells to score. The final model's fold has no test cells."""

    train: tuple[int, ...]
    test: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Splits:
    """The rule that gives each row a cell and a unit, and that builds folds from cells."""

    scheme: Scheme
    seed: int
    offsets: Mapping[int, int]
    by_row: RowAssigner
    by_key: GroupAssigner | None
    by_time: TimeAssigner | None
    copies: Copies | None
    by_fold: FoldAssigner | None = None
    serial: bool = False  # the groups are consecutive blocks of one series

    @classmethod
    def plan(
        cls,
        roles: Roles,
        census: Census,
        test_share: float,
        seed: int,
        copies: Copies | None = None,
        folds: int = FOLDS,
    ) -> "Splits":
        """Choose the rule: by time if there is one, else by group, else by copy, else by row."""
        held_out = max(1, round(census.pool * test_share)) if test_share else 0
        by_row = RowAssigner(
            census.pool, held_out, max(1, min(folds, census.pool - held_out)), seed
        )
        scheme: Scheme = "rows"
        by_key = by_time = None
        if roles.time is not None:
            scheme = "time"
            if roles.group is not None:
                by_key = GroupAssigner.balanced(census.groups, 0.0, _GROUP_LANES, seed)
            periods = _PERIODS_WITH_GROUPS if by_key else folds
            by_time = TimeAssigner.forward(census.times, test_share, periods)
        elif roles.group is not None or roles.relatives is not None:
            scheme, by_key = (
                "groups",
                GroupAssigner.balanced(census.groups, test_share, folds, seed),
            )
        elif copies is not None:
            scheme, by_key = (
                "copies",
                GroupAssigner.balanced(copies.listed, test_share, folds, seed),
            )
        by_fold = None
        if census.folds:  # sorted by length first, so that fold 10 follows fold 9
            by_fold = FoldAssigner(tuple(sorted(census.folds, key=lambda name: (len(name), name))))
        serial = roles.group is None and roles.relatives is not None and roles.relatives.serial
        return cls(scheme, seed, census.offsets, by_row, by_key, by_time, copies, by_fold, serial)

    @property
    def independent(self) -> bool:
        """Whether one row may be left out alone, as leave-one-out and the evidence assume."""
        return self.scheme == "rows"

    @property
    def cells(self) -> int:
        if self.by_time is not None:
            return self.by_time.cells * self._lanes
        return (self.by_fold or self.by_key or self.by_row).cells

    @property
    def _lanes(self) -> int:
        return self.by_key.cells if self.by_key else 1

    def assign(self, start: int, usable: Usable, inputs: Inputs) -> tuple[Ints, Ints, Bools]:
        """Return each row's cell and unit, and whether it is the first of its copies."""
        keys = None
        if self.copies is not None:
            keys = whole_row_keys(inputs.numbers, inputs.codes, usable.y)
        return *self._place(start, usable, keys), self._originals(start + usable.index, keys)

    def _place(self, start: int, usable: Usable, row_keys: Keys | None) -> tuple[Ints, Ints]:
        """Return the cell and the unit of each row of the batch that begins at `start`.

        Rows of one unit are not independent of each other. Copies need their `row_keys`.
        """
        pool = ~usable.marked_test
        keys = row_keys if usable.group is None else usable.group
        if self.by_time is not None and usable.time is not None:
            cell, unit = self.by_time.assign(usable.time)
            if self.by_key is not None and keys is not None:
                cell = np.where(
                    cell == TEST, TEST, cell * self._lanes + self.by_key.assign(keys)[0]
                )
        elif self.by_key is not None and keys is not None:
            cell, unit = self.by_key.assign(keys)
        else:
            cell, unit = np.full(len(pool), TEST), self.offsets[start] + np.cumsum(pool) - 1
            cell[pool] = self.by_row.assign(self.offsets[start], int(np.count_nonzero(pool)))
        if self.by_fold is not None and usable.fold is not None:
            cell = np.where(cell == TEST, TEST, self.by_fold.assign(usable.fold, unit))
        return np.where(pool, cell, TEST), unit

    def _originals(self, rows: Ints, row_keys: Keys | None) -> Bools:
        """Return False for each row that repeats an earlier one, in a table of copied rows."""
        if self.copies is None or self.copies.listed is None or row_keys is None:
            return np.ones(len(rows), dtype=bool)
        first: Bools = self.copies.listed.first[self.copies.listed.position(row_keys)] == rows
        return first

    def divides_units(self, rows: Chunk) -> bool:
        """Say whether the user's own folds put rows of one unit into different folds."""
        if self.by_fold is None:
            return False
        pairs = np.unique([rows.unit, rows.cell], axis=1)
        return bool(pairs.shape[1] > len(np.unique(rows.unit)))

    def folds(self, cells: tuple[int, ...]) -> list[Fold]:
        """Return every fold that can be made from these cells."""
        if self.by_fold is None:
            return self._folds(cells, len(cells))
        tests = [tuple(test) for _, test in groupby(cells, self.by_fold.label_of)]
        return [Fold(tuple(c for c in cells if c not in test), test) for test in tests]

    def inner(self, fold: Fold, count: int = INNER_FOLDS) -> list[Fold]:
        """Return about `count` folds for tuning inside `fold.train`; none if it is one cell."""
        return self._folds(fold.train, count)

    def _folds(self, cells: tuple[int, ...], count: int) -> list[Fold]:
        if self.by_time is None:
            tests = [cells[first::count] for first in range(min(count, len(cells)))]
            folds = [Fold(tuple(c for c in cells if c not in test), test) for test in tests]
            return [fold for fold in folds if fold.train]
        lanes = self._lanes

        def may_train(cell: int, test: int) -> bool:
            return cell // lanes < test // lanes and (lanes == 1 or (cell - test) % lanes != 0)

        folds = [Fold(tuple(c for c in cells if may_train(c, test)), (test,)) for test in cells]
        return [fold for fold in folds if fold.train][-count:]
