"""The decision on how one column is read, and its use on plain numpy numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Bools
from honestfit.tables.columns import Labels
from honestfit.tables.values.dates import POSIX_CENTURY
from honestfit.tables.values.levels import number_label


@dataclass(frozen=True, eq=False)
class Missing:
    """The values that the user declared to mean a gap."""

    texts: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, markers: Sequence[str | float]) -> "Missing":
        texts, numbers = tuple(map(str, markers)), []
        for text in texts:
            try:
                numbers.append(float(text.replace(",", ".")))
            except ValueError:
                continue
        return cls(texts, tuple(numbers))

    def among(self, values: NDArray[Any]) -> Bools:
        found = np.zeros(len(values), dtype=bool)
        with np.errstate(over="ignore"):
            for number in self.numbers:
                found |= values == number  # a Python float takes the array's precision
        return found


@dataclass(frozen=True, eq=False)
class Reading:
    # What text in the column stands for: "text" itself, a number with the decimal mark "." or
    # ",", a date in one of `DATE_FORMS`, a "clock" or "stopwatch" time, or a "truth" value.
    form: str = "."
    missing: Missing = Missing()
    merges: Mapping[str, str] = field(default_factory=dict)  # a stray spelling or a code -> label
    century_from: int = POSIX_CENTURY  # the earliest year that two digits stand for
    factor: float = 1.0  # turns a duration into the unit that training had


def number_labels(values: NDArray[Any], missing: Missing, gaps: Bools | None = None) -> Labels:
    distinct, codes = np.unique(values, return_inverse=True)
    if distinct.dtype.kind == "f" and distinct.itemsize < 8:
        # A float32 0.1 is labelled "0.1", not by the digits that widening it adds.
        names = [number_label(float(str(value))) for value in distinct]
    elif distinct.dtype.kind == "f":
        names = [number_label(float(value)) for value in distinct.tolist()]
    else:
        names = [str(int(value)) for value in distinct.tolist()]
    dropped = np.isnan(distinct) | missing.among(distinct)
    if gaps is not None:
        codes = np.where(gaps, -1, codes)
        dropped |= np.bincount(codes[~gaps], minlength=len(distinct)) == 0
    if not dropped.any():
        return Labels(codes.astype(np.int64, copy=False), names)
    renumbered = np.append(np.where(dropped, -1, np.cumsum(~dropped) - 1), -1)
    return Labels(renumbered[codes], [names[index] for index in np.flatnonzero(~dropped)])
