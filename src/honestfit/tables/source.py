"""A table that can be read again, batch by batch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from honestfit.arrays import Floats, Ints
from honestfit.runtime import progress
from honestfit.runtime.threads import ordered_map
from honestfit.tables.names import matching, not_found

if TYPE_CHECKING:
    import polars as pl

Summary = TypeVar("Summary")
Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    unnamed: bool = False  # its header cell was blank, as for R's row names
    note: str = ""  # how it was read, where that is worth saying
    order: tuple[str, ...] = ()  # of its levels, where its type declares one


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

    @property
    def streams(self) -> bool:
        """Whether every pass reads the rows again, rather than from memory."""
        return False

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
            batches = self.batches(names)
            first = next(batches)
            mapper = map if first.size == self.rows else ordered_map
            parts = mapper(
                lambda batch: (batch.size, per_batch(batch)), chain(iter([first]), batches)
            )
            del first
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
        names = [column.name for column in self.columns]
        found = matching(names, name)
        if len(found) != 1:
            raise not_found(names, name, self.name, option)
        return self.columns[names.index(found[0])]

    def close(self) -> None:  # noqa: B027
        """Disconnect from a cluster now, rather than when the source is collected."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
