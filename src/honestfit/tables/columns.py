"""The description of a column, and the values of a column of categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from honestfit.arrays import Ints
from honestfit.tables.choices import NO_CHOICES, Choices

Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Column:
    """A column's name and kind, and what reading it showed."""

    name: str
    kind: Kind
    unnamed: bool = False  # its header cell was blank, as for R's row names
    note: str = ""  # how it was read, where that is worth saying
    order: tuple[str, ...] = ()  # of its levels, where its type declares one
    logical: bool = False  # true and false, read as 1 and 0
    choices: Choices = field(default=NO_CHOICES, compare=False)  # for reading new rows alike


@dataclass(frozen=True, eq=False)
class Labels:
    """A category column of one batch: `names[codes[i]]`, or code -1 for a gap."""

    codes: Ints
    names: list[str]

    def renamed(self, new_names: Mapping[str, str]) -> "Labels":
        """Return the labels under these new names. Labels that get the same name become one."""
        if not new_names:
            return self
        positions: dict[str, int] = {}
        names = (new_names.get(name, name) for name in self.names)
        codes = [positions.setdefault(name, len(positions)) for name in names]
        return Labels(np.array([*codes, -1])[self.codes], list(positions))
