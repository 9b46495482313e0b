"""A cell and a unit for every row, and folds as sets of cells."""

from collections.abc import Iterable, Mapping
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
# With both groups and time, each fold tests later rows of groups that it has not seen. The groups
# are divided into sets, and each cell is one set's rows in one period.
_GROUP_SETS, _PERIODS_WITH_GROUPS = 3, 4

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
    offsets: Mapping[int, int]  # see `Census.offsets`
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
        held_out = max(1, round(census.eligible * test_share)) if test_share else 0
        cells = max(1, min(folds, census.eligible - held_out))
        by_row = RowAssigner(census.eligible, held_out, cells, seed)
        scheme: Scheme = "rows"
        by_key = by_time = None
        if roles.time is not None:
            scheme = "time"
            if roles.group is not None:
                by_key = GroupAssigner.balanced(census.groups, 0.0, _GROUP_SETS, seed)
            periods = _PERIODS_WITH_GROUPS if by_key else folds
            by_time = TimeAssigner.forward(census.times, test_share, periods)
        elif roles.group is not None or roles.relatives is not None:
            scheme = "groups"
            by_key = GroupAssigner.balanced(census.groups, test_share, folds, seed)
        elif copies is not None:
            scheme = "copies"
            by_key = GroupAssigner.balanced(copies.listed, test_share, folds, seed)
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
            return self.by_time.cells * self._group_sets
        return (self.by_fold or self.by_key or self.by_row).cells

    @property
    def _group_sets(self) -> int:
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
        eligible = ~usable.marked_test
        keys = row_keys if usable.group is None else usable.group
        if self.by_time is not None and usable.time is not None:
            cell, unit = self.by_time.assign(usable.time)
            if self.by_key is not None and keys is not None:
                group_set, _ = self.by_key.assign(keys)
                cell = np.where(cell == TEST, TEST, cell * self._group_sets + group_set)
        elif self.by_key is not None and keys is not None:
            cell, unit = self.by_key.assign(keys)
        else:
            unit = self.offsets[start] + np.cumsum(eligible) - 1
            cell = np.full(len(eligible), TEST)
            cell[eligible] = self.by_row.assign(
                self.offsets[start], int(np.count_nonzero(eligible))
            )
        if self.by_fold is not None and usable.fold is not None:
            cell = np.where(cell == TEST, TEST, self.by_fold.assign(usable.fold, unit))
        return np.where(eligible, cell, TEST), unit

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
        return [_leaving_out(test, cells) for _, test in groupby(cells, self.by_fold.label_of)]

    def inner(self, fold: Fold, count: int = INNER_FOLDS) -> list[Fold]:
        """Return about `count` folds for tuning inside `fold.train`; none if it is one cell."""
        return self._folds(fold.train, count)

    def _folds(self, cells: tuple[int, ...], count: int) -> list[Fold]:
        """Return up to `count` folds that have cells to train on; under time, the latest ones."""
        if self.by_time is None:
            tests = [cells[first::count] for first in range(min(count, len(cells)))]
            folds = [_leaving_out(test, cells) for test in tests]
        else:
            folds = [Fold(self._earlier(cells, test), (test,)) for test in cells]
        return [fold for fold in folds if fold.train][-count:]

    def _earlier(self, cells: tuple[int, ...], test: int) -> tuple[int, ...]:
        """Return the cells of periods before that of `test`, except those of its set of groups."""
        sets = self._group_sets
        period, group_set = divmod(test, sets)
        earlier = (cell for cell in cells if cell // sets < period)
        return tuple(cell for cell in earlier if sets == 1 or cell % sets != group_set)


def _leaving_out(test: Iterable[int], cells: tuple[int, ...]) -> Fold:
    test = tuple(test)
    return Fold(tuple(cell for cell in cells if cell not in test), test)
