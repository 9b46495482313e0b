"""Related rows that were found in a table, as a rule that gives each row a group."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Ints, Keys
from honestfit.data.keys import label_keys, row_keys
from honestfit.results.relatives import Kinship
from honestfit.tables.batch import Batch


@dataclass(frozen=True, eq=False)
class SameNumbers:
    """Rows are related if they agree in all of these numeric columns."""

    names: tuple[str, ...]

    def keys(self, batch: Batch) -> Keys:
        numbers = np.nan_to_num(batch.numbers(self.names), nan=np.inf)
        return row_keys(numbers, np.empty((0, batch.size), dtype=np.int64))


@dataclass(frozen=True, eq=False)
class SameLabel:
    """Rows are related if they have the same label in one column."""

    names: tuple[str]

    def keys(self, batch: Batch) -> Keys:
        return label_keys(batch.labels(self.names[0]))


@dataclass(frozen=True, eq=False)
class SameRun:
    """Rows are related if no run starts between them."""

    starts: Ints  # rows of the source
    unbroken: bool  # the runs are arbitrary blocks of one series, and so depend on each other
    names: tuple[()] = ()

    def keys(self, batch: Batch) -> Keys:
        rows = batch.start + np.arange(batch.size)
        return np.asarray(np.searchsorted(self.starts, rows, side="right"), dtype=np.uint64)


@dataclass(frozen=True, eq=False)
class SameCluster:
    """Rows are related if they are listed in one cluster. The list takes two bytes a row."""

    cluster: NDArray[np.uint16]  # of each row of the source
    names: tuple[()] = ()

    def keys(self, batch: Batch) -> Keys:
        return self.cluster[batch.start : batch.start + batch.size].astype(np.uint64)


@dataclass(frozen=True, eq=False)
class Relatives:
    """How rows turned out to be related, and the rule that groups them."""

    kinship: Kinship
    rule: SameNumbers | SameLabel | SameRun | SameCluster

    @property
    def serial(self) -> bool:
        """Whether the rows are one series, whose errors drift from each row to the next."""
        return isinstance(self.rule, SameRun) and self.rule.unbroken
