"""The columns that are not predictors, and which rows they leave usable."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats, Ints, Keys
from honestfit.data.keys import label_keys
from honestfit.data.splits.assigners import TEST, RowAssigner
from honestfit.data.splits.relatives import Relatives
from honestfit.data.target import Target
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Column, Labels


@dataclass(frozen=True, eq=False)
class Fault:
    """A value in the table that the user must fix."""

    row: int
    column: str
    message: str


@dataclass(frozen=True, eq=False)
class Usable:
    """The usable rows of one batch."""

    index: Ints  # positions in the batch
    y: Floats
    w: Floats
    marked_test: Bools
    group: Keys | None
    time: Floats | None
    fold: Labels | None
    dropped: Counter[str]
    fault: Fault | None  # the first in the batch


@dataclass(frozen=True, eq=False)
class Thinning:
    """A random choice of rows, for `--rows`: those that `chosen` assigns to TEST are kept."""

    offsets: Mapping[int, int]  # see `Census.offsets`
    chosen: RowAssigner

    def left_out(self, start: int, eligible: Bools) -> Bools:
        """Mark the eligible rows that are not chosen, in the batch that begins at `start`."""
        left_out = eligible.copy()
        left_out[eligible] = self.chosen.assign(self.offsets[start], int(eligible.sum())) != TEST
        return left_out


@dataclass(frozen=True, eq=False)
class Roles:
    """The target, and the columns that weigh, group, order or split the rows."""

    target: Target
    weights: str | None = None
    group: str | None = None
    time: str | None = None
    split: str | None = None
    folds: str | None = None
    complete: tuple[Column, ...] = ()  # a gap in any of these drops the row
    thinning: Thinning | None = None
    relatives: Relatives | None = None  # found in the table; they stand in for a group

    @property
    def names(self) -> list[str]:
        """Every column that `read` needs."""
        given = [self.target.name, self.weights, self.group, self.time, self.split, self.folds]
        given += [column.name for column in self.complete]
        if self.relatives is not None:
            given += self.relatives.rule.names
        return list(dict.fromkeys(name for name in given if name is not None))

    def read(self, batch: Batch) -> Usable:
        """Read these columns of a batch, dropping the rows that cannot be used and counting why."""
        keep = np.ones(batch.size, dtype=bool)
        dropped: Counter[str] = Counter()
        faults: list[Fault] = []

        def drop(rows: Bools, why: str) -> None:
            if count := int(np.count_nonzero(rows & keep)):
                dropped[why] += count
                keep[rows] = False

        def refuse(rows: Bools, column: str, message: str) -> None:
            if (rows & keep).any():
                faults.append(Fault(batch.start + int(np.argmax(rows & keep)), column, message))
                keep[rows] = False

        y = self.target.read(batch)
        drop(np.isnan(y), "no target")
        w, group, time = np.ones(batch.size), None, None
        marked_test = np.zeros(batch.size, dtype=bool)
        if self.weights is not None:
            w = batch.numbers([self.weights])[0]
            refuse(w < 0, self.weights, "is negative. Weights must be 0 or more.")
            drop(np.isnan(w), "no weight")
            drop(w == 0, "zero weight")
        if self.group is not None:
            labels = batch.labels(self.group)
            drop(labels.codes < 0, "no group")
            group = label_keys(labels)
        elif self.relatives is not None:
            group = self.relatives.rule.keys(batch)
        if self.time is not None:
            time = batch.numbers([self.time])[0]
            drop(np.isnan(time), "no time")
        if self.split is not None:
            labels = batch.labels(self.split)
            side = np.array([name.casefold() for name in [*labels.names, ""]])
            known = np.isin(side, ["train", "test"])[labels.codes]
            refuse(~known, self.split, "is neither train nor test. --split needs one of the two.")
            marked_test = (side == "test")[labels.codes]
        fold = None if self.folds is None else batch.labels(self.folds)
        if fold is not None:
            drop((fold.codes < 0) & ~marked_test, "no fold")
        for column in self.complete:
            drop(_gaps(batch, column), "a missing predictor")
        outside, message = self.target.outside_domain(y)
        refuse(outside, self.target.name, message)
        if self.thinning is not None:
            drop(self.thinning.left_out(batch.start, keep & ~marked_test), "--rows")
        index = np.flatnonzero(keep)
        return Usable(
            index=index,
            y=self.target.to_scale(y[index]),
            w=w[index],
            marked_test=marked_test[index],
            group=None if group is None else group[index],
            time=None if time is None else time[index],
            fold=None if fold is None else Labels(fold.codes[index], fold.names),
            dropped=dropped,
            fault=min(faults, key=lambda fault: fault.row, default=None),
        )


def _gaps(batch: Batch, column: Column) -> Bools:
    if column.kind == "category":
        return batch.labels(column.name).codes < 0
    gaps: Bools = np.isnan(batch.numbers([column.name])[0])
    return gaps
