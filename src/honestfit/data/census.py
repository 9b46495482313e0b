"""The first pass: how many rows are usable, and which groups and times they have."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.keys import KeyCounts, uniform
from honestfit.data.roles import Fault, Roles, Thinning
from honestfit.data.splits.assigners import RowAssigner
from honestfit.errors import InputError
from honestfit.tables.batch import Batch
from honestfit.tables.source import Source

_TIMES_KEPT = 200_000  # a random share of any more is enough to cut them into periods
_MOST_FOLDS = 100


@dataclass(frozen=True, eq=False)
class Census:
    """Counts of the eligible rows: those that are usable, and not marked as test rows."""

    per_batch: dict[int, int]  # by the row of the source at which each batch starts
    marked_test: int
    dropped: Counter[str]  # by reason
    groups: KeyCounts | None
    times: Floats
    folds: frozenset[str]  # the labels of the user's own folds
    fault: Fault | None

    @property
    def eligible(self) -> int:
        return sum(self.per_batch.values())

    @property
    def offsets(self) -> dict[int, int]:
        """The number of eligible rows before each batch.

        Numbering only these keeps test rows out of every draw.
        """
        before = accumulate(self.per_batch.values(), initial=0)
        return dict(zip(self.per_batch, before, strict=False))

    def merge(self, later: "Census") -> "Census":
        self.per_batch.update(later.per_batch)
        return Census(
            self.per_batch,
            self.marked_test + later.marked_test,
            self.dropped + later.dropped,
            KeyCounts.merge(self.groups, later.groups),
            np.concatenate([self.times, later.times]),
            _bounded(self.folds | later.folds),
            self.fault or later.fault,
        )


def take_census(source: Source, roles: Roles) -> Census:
    """Count the usable rows in one pass, and refuse the first value that the user must fix."""
    count = partial(_count, roles, _TIMES_KEPT / max(source.rows, 1))
    census = source.reduce(roles.names, count, Census.merge, "Counting rows")
    if fault := census.fault:
        raise InputError(f"{fault.column!r} in {source.locate(fault.row)} {fault.message}")
    if roles.folds is not None and census.eligible and not 2 <= len(census.folds) <= _MOST_FOLDS:
        found = "one value" if len(census.folds) == 1 else f"over {_MOST_FOLDS} values"
        raise InputError(
            f"--folds needs 2 to {_MOST_FOLDS} folds, but {roles.folds!r} has {found}. Give each "
            "row the label of its fold, or use --group for people or sites."
        )
    return census


def thinned(roles: Roles, census: Census, rows: int, seed: int) -> Roles:
    """Return roles under which only `rows` rows, drawn at random, are eligible."""
    if rows > census.eligible:
        raise InputError(
            f"--rows {rows:,} is more than the {census.eligible:,} usable rows. Lower it."
        )
    # Its own seed, or the rows kept would be the ones that a holdout takes first.
    chosen = RowAssigner(census.eligible, rows, 1, seed + 2**32)
    return replace(roles, thinning=Thinning(census.offsets, chosen))


def _count(roles: Roles, share_of_times: float, batch: Batch) -> Census:
    """Take the census of one batch."""
    usable = roles.read(batch)
    eligible = ~usable.marked_test
    rows = batch.start + usable.index[eligible]
    groups, times = None, np.empty(0)
    if usable.group is not None:
        groups = KeyCounts.of(usable.group[eligible], rows)
    if usable.time is not None:
        times = usable.time[eligible][uniform(rows, 0) < share_of_times]
    folds: frozenset[str] = frozenset()
    if usable.fold is not None:
        folds = _bounded(usable.fold.names[code] for code in np.unique(usable.fold.codes[eligible]))
    marked = len(eligible) - len(rows)
    return Census(
        {batch.start: len(rows)}, marked, usable.dropped, groups, times, folds, usable.fault
    )


def _bounded(labels: Iterable[str]) -> frozenset[str]:
    """Keep just enough distinct labels to tell that there are too many folds."""
    return frozenset(islice(labels, _MOST_FOLDS + 1))
