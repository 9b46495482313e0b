"""A table that can be read again, batch by batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import polars as pl

from honestfit.arrays import Floats, Ints
from honestfit.errors import InputError
from honestfit.runtime import progress
from honestfit.runtime.threads import ordered_map

Summary = TypeVar("Summary")
Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    unnamed: bool = False  # its header cell was blank, as for R's row names
    note: str = ""  # how it was read, where that is worth saying


@dataclass(frozen=True)
class Labels:
    """A category column of one batch: `names[codes[i]]`, or code -1 for a gap."""

    codes: Ints
    names: list[str]


class Batch(ABC):
    """Consecutive rows. A source cuts the same batches on every pass."""

    start: int  # rows of the table before this batch
    size: int

    @abstractmethod
    def numbers(self, names: Sequence[str]) -> Floats:
        """Shape (len(names), size), C order, not to be written to.

        Gaps are NaN and dates are days since 1970. Infinity is an error that names the cell.
        """

    @abstractmethod
    def labels(self, name: str) -> Labels:
        """Any column as labels. Equal numbers get one label whatever their type: 1.0 is "1"."""

    @abstractmethod
    def original(self, name: str) -> pl.Series:
        """The column as the user wrote it, for ids that are copied to an output."""


class Source(ABC):
    name: str  # the file's name, or a word such as "data"
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...]  # reading decisions about the whole table

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """The rows in order, holding at least the named columns."""

    def reduce(
        self,
        names: Sequence[str],
        per_batch: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str = "Reading rows",
    ) -> Summary:
        """Summarise every batch and merge neighbours, earlier one first.

        `merge` must be associative and may reuse its first argument. Both functions may run on
        other threads or machines, so they must not hold the source.
        """
        with progress.stage(label, self.rows) as advance:
            parts = ordered_map(lambda batch: (batch.size, per_batch(batch)), self.batches(names))
            size, total = next(parts)
            advance(size)
            for size, summary in parts:
                total = merge(total, summary)
                advance(size)
        return total

    def locate(self, row: int) -> str:
        """Words for where the row with this 0-based position is, for messages."""
        return f"row {row + 1:,} of {self.name}"

    def find(self, name: str, option: str) -> Column:
        """The column that the user means by `name`, given with `option` (such as "--target")."""
        for column in self.columns:
            if column.name == name:
                return column
        raise InputError(f"{self.name} has no column {name!r} ({option}).")
