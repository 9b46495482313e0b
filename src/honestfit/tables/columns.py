"""What a table says of a column, and a category column's values."""

from dataclasses import dataclass
from typing import Literal

from honestfit.arrays import Ints

Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    unnamed: bool = False  # its header cell was blank, as for R's row names
    note: str = ""  # how it was read, where that is worth saying
    order: tuple[str, ...] = ()  # of its levels, where its type declares one
    logical: bool = False  # true and false, read as 1 and 0


@dataclass(frozen=True, eq=False)
class Labels:
    """A category column of one batch: `names[codes[i]]`, or code -1 for a gap."""

    codes: Ints
    names: list[str]
