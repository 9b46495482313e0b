"""A table as its format stores it: parts that load cells, before any column has a kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl
from numpy.typing import NDArray

from honestfit.errors import InputError
from honestfit.tables import limits
from honestfit.tables.cells import Cells

# How a format writes numbers: "point" stores them as numbers, and so does "sheet", though people
# type text among them. "comma-separated" and "tabbed" suggest a point.
Convention = Literal["point", "sheet", "comma-separated", "tabbed", "unknown"]


@dataclass(frozen=True, eq=False)
class Loaded:
    """The loaded cells of one part."""

    size: int
    cells: Mapping[str, Cells]
    part: Part  # loads the same cells again, perhaps faster for what the first load learned
    empty_rows: int = 0  # skipped
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # already read as gaps


class Part(ABC):
    """Consecutive rows. A part of a file is a small recipe that can travel to a worker."""

    @abstractmethod
    def load(self, names: Sequence[str]) -> Loaded:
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
    place: str = ""  # names the sheet, for rows that have numbers of their own
    row_numbers: NDArray[Any] | None = None

    def load(self, names: Sequence[str]) -> Loaded:
        return Loaded(self.size, self.cells, self)

    def locate(self, row: int) -> str | None:
        if self.row_numbers is None:
            return None
        return f"row {self.row_numbers[row]:,} of {self.place}"

    def split(self) -> list[Part]:
        """Cut into views of a batch's length, so that no step works on a large table at once."""
        count = -(-self.size // limits.batch_rows(len(self.cells)))
        if count <= 1:
            return [self]
        step = -(-self.size // count)  # even parts let threads finish together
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
    numeric: frozenset[str] = frozenset()  # stored as numbers in every part: nothing to find out
    bytes_to_hold: float = 0  # memory that keeping every loaded part would add
    logical: frozenset[str] = frozenset()  # those of `numeric` that are stored as true and false
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # code -> label
    is_copy: bool = False  # read from a temporary file, which only this machine has


class RowsSkipped(str):
    """A note which says that rows of the file were not read, and so get no prediction."""


def where(part: Part, start: int, row: int, table: str) -> str:
    """Say where a row is, for a part that has `start` rows before it."""
    return part.locate(row) or f"row {start + row + 1:,} of {table}"


def changed(table: str) -> InputError:
    return InputError(
        f"{table} changed while it was being read. Run again when nothing is writing to it."
    )


def damaged(table: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that fails a check which every file of its kind passes."""
    return InputError(
        f"{table} cannot be read as {kind} ({_reason(error)}). It may be damaged or cut short: "
        "save or download it again."
    )


def unsupported(table: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that a library refuses, though it may well be sound."""
    return InputError(
        f"{table} cannot be read as {kind} ({_reason(error)}). It may use a feature that is not "
        "supported, or be incomplete. Save the table again, as CSV if need be."
    )


def _reason(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return "the reader gave up"  # a panic's text is about the library's own source
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
