"""A table as its format stores it: parts that load cells, before any column has a kind."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl
from numpy.typing import NDArray

from honestfit.tables import limits
from honestfit.tables.cells import Cells

# What a table's format suggests about its decimal mark. Model files store these words.
#   point            numbers are stored as numbers, as in a frame or a Parquet file
#   sheet            the same, but people type text among them
#   comma-separated  text in which a decimal comma is very unlikely
#   tabbed           text separated by tabs or spaces, which usually has decimal points
#   unknown          text with another separator, such as a semicolon
Convention = Literal["point", "sheet", "comma-separated", "tabbed", "unknown"]


@dataclass(frozen=True, eq=False)
class LoadedPart:
    """The loaded cells of one part."""

    size: int
    cells: Mapping[str, Cells]
    part: Part  # loads the same cells again, without repeating the checks of a first load
    empty_rows: int = 0  # rows that were skipped, and are not counted in `size`
    # For each column, the words such as NA that loading has already turned into gaps.
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Part(ABC):
    """Consecutive rows of a table.

    A part of a file holds only the path and the range to read, so it can be sent to a worker.
    """

    @abstractmethod
    def load(self, names: Sequence[str]) -> LoadedPart:
        """Load at least the named columns."""

    def written(self, name: str) -> pl.Series | None:
        """Return a column's text, for formats in which loading turns text into numbers."""
        return None

    def locate(self, row: int) -> str | None:
        """Say where a row of this part is, if there are better words than its position."""
        return None


@dataclass(frozen=True, eq=False)
class HeldPart(Part):
    """Rows that are already in memory."""

    size: int
    cells: Mapping[str, Cells]
    # For rows of a workbook, the sheet's name and each row's number in it.
    place: str = ""
    row_numbers: NDArray[Any] | None = None

    def load(self, names: Sequence[str]) -> LoadedPart:
        return LoadedPart(self.size, self.cells, self)

    def locate(self, row: int) -> str | None:
        if self.row_numbers is None:
            return None
        return f"row {self.row_numbers[row]:,} of {self.place}"

    def split(self) -> list[Part]:
        """Cut into views of a batch's length, so that no step works on a large table at once."""
        count = math.ceil(self.size / limits.batch_rows(len(self.cells)))
        if count <= 1:
            return [self]
        step = math.ceil(self.size / count)  # even parts let threads finish together
        return [
            HeldPart(
                min(step, self.size - start),
                {name: cells[start : start + step] for name, cells in self.cells.items()},
                self.place,
                None if self.row_numbers is None else self.row_numbers[start : start + step],
            )
            for start in range(0, self.size, step)
        ]


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table as its format gives it: column names, and the parts that hold its rows."""

    name: str
    names: Sequence[str]
    parts: Sequence[Part]
    notes: Sequence[str] = ()
    convention: Convention = "point"
    numeric: frozenset[str] = frozenset()  # columns that every part stores as numbers
    bytes_to_hold: float = 0  # memory that keeping every loaded part would add
    logical: frozenset[str] = frozenset()  # those of `numeric` that are stored as true and false
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # code -> label
    is_copy: bool = False  # read from a temporary file, which only this machine has


class RowsSkipped(str):
    """A note which says that rows of the file were not read, and so get no prediction."""


def locate_row(part: Part, start: int, row: int, table: str) -> str:
    """Say where a row is, for a part that has `start` rows before it."""
    return part.locate(row) or f"row {start + row + 1:,} of {table}"
