"""The decision on how one column is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Bools
from honestfit.tables.values.dates import POSIX_CENTURY
from honestfit.tables.values.numerals import AMBIGUOUS


@dataclass(frozen=True, eq=False)
class Missing:
    """The values that the user declared to mean a gap."""

    texts: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, markers: Sequence[str | float]) -> "Missing":
        """Return the markers as text, and also by value where they are numbers."""
        texts, numbers = tuple(map(str, markers)), []
        for text in texts:
            # 1,000 may be a thousand or one, so it matches only cells that are written so.
            if not re.match(AMBIGUOUS[","], text):
                with suppress(ValueError):
                    numbers.append(float(text.replace(",", ".")))
        return cls(texts, tuple(numbers))

    def among(self, values: NDArray[Any]) -> Bools:
        """Mark the values that equal one of the declared numbers."""
        found = np.zeros(len(values), dtype=bool)
        with np.errstate(over="ignore"):
            for number in self.numbers:
                found |= values == number  # a Python float takes the array's precision
        return found


@dataclass(frozen=True, eq=False)
class Reading:
    """How to turn one column's cells into numbers or labels."""

    # What text in the column stands for: "text" itself, a number with the decimal mark "." or
    # ",", a date in one of `DATE_FORMS`, a "clock" or "stopwatch" time, or a "truth" value.
    form: str = "."
    missing: Missing = Missing()
    merges: Mapping[str, str] = field(default_factory=dict)  # a stray spelling or a code -> label
    century_from: int = POSIX_CENTURY  # the earliest year that two digits stand for
    factor: float = 1.0  # turns a duration into the unit that training had
