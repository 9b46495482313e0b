"""The evidence on what a column holds, which is gathered from each part and then merged.

Evidence counts the cells that each form can read, and keeps an example of each trait:

declared        the column's type is categorical
unreadable      its type, such as a list, holds neither numbers, dates nor text
duration        its type is a duration
too long        a cell is over the limit of size
total           a label such as "Total"
boolean         true or false, as opposed to yes, no, 1 or 0
measured        a number that is no small whole number, and so is unlikely to be a code
plain           a number other than 0 that has no unit
percent         5%
currency S      a number with the currency sign S
brackets        (5) or 5-
grouped M       thousands separators, if M is the decimal mark
ambiguous M     a number such as 1,234, in which M could mark decimals or thousands
over a day      a time of over 24 hours
minutes, hours  times such as 59:30, and such as 1:02:10; together they show a stopwatch
period          a date such as 2010Q1
maybe ORDER     a date that is another day in this order than it is day first
day and month   a date that reads differently, or not at all, with these two swapped
ordered         a date whose reading depends on the order in any way
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from honestfit.tables.cells import holds_fractions
from honestfit.tables.values.levels import BOOLEANS, YES_OR_NO, number_label
from honestfit.tables.values.reading import Missing
from honestfit.tables.values.words import DATE_FORMS

# The forms of `Reading`, and "either" for a number with either decimal mark.
FORMS = (".", ",", "either", *DATE_FORMS, "clock", "truth")
MAX_SPELLINGS = 5_000
_LARGEST_CODE = 20  # whole numbers from 0 to this may be codes of categories


class Example(NamedTuple):
    """A cell to quote in a message: the number of its part, its row in that part, and its text."""

    part: int
    row: int
    text: str


@dataclass
class Evidence:
    """Counts and examples of how a column's cells could be read."""

    filled: int = 0  # cells that are neither blank nor a usual marker of a gap
    fits: Counter[str] = field(default_factory=Counter)  # filled cells that each form can read
    misfits: dict[str, Example] = field(default_factory=dict)  # the first cell that each cannot
    traits: dict[str, Example] = field(default_factory=dict)  # the first cell to show each trait
    markers: set[str] = field(default_factory=set)
    spellings: Counter[str] | None = field(default_factory=Counter)  # None once there are too many
    order: tuple[str, ...] = ()  # declared by the first part's type
    short_years: set[tuple[str, int]] = field(default_factory=set)  # two-digit years, by order

    def add(self, later: "Evidence") -> None:
        """Take in the evidence of a later part, keeping the earlier examples."""
        self.filled += later.filled
        self.fits.update(later.fits)
        self.misfits = later.misfits | self.misfits
        self.traits = later.traits | self.traits
        self.markers |= later.markers
        self.short_years |= later.short_years
        if self.spellings is not None and later.spellings is not None:
            self.spellings.update(later.spellings)
        if later.spellings is None or len(self.spellings or ()) > MAX_SPELLINGS:
            self.spellings = None

    def count_truths(self, first: Example) -> None:
        """Count the cells that say yes or no. None do if the spellings are too many to keep."""
        lower = [(word.lower(), count) for word, count in (self.spellings or {}).items()]
        self.fits["truth"] = sum(count for word, count in lower if word in YES_OR_NO)
        if any(word in BOOLEANS or word == "t" for word, _ in lower):
            self.traits["boolean"] = first

    def all_fit(self, form: str) -> bool:
        return self.fits[form] == self.filled


def of_one_kind(
    filled: int, forms: Sequence[str], first: Example, traits: Sequence[str] = ()
) -> Evidence:
    """Return the evidence of cells that all fit these forms, and no others."""
    misfits = {form: first for form in FORMS if form not in forms}
    fits = Counter(dict.fromkeys(forms, filled))
    return Evidence(filled, fits, misfits, dict.fromkeys(traits, first))


def of_numbers(values: NDArray[Any], part: int, missing: Missing, logical: bool) -> Evidence:
    """Return the evidence of a column that is stored as numbers, or if `logical` as booleans."""
    row, known = 0, values
    if (gaps := np.isnan(values) | missing.among(values)).any():
        row, known = int(np.argmin(gaps)), values[~gaps]
    if not len(known):
        return Evidence()
    first = Example(part, row, number_label(known[0].item()))
    if holds_fractions(known):
        return of_one_kind(len(known), (".", "either"), first, ("measured", "plain"))
    low, high = float(known.min()), float(known.max())
    forms, traits = [".", ",", "either"], []
    if low >= 0 and high <= 1:
        forms.append("truth")
    if low != 0 or high != 0:
        traits.append("plain")
    if low < 0 or high > _LARGEST_CODE:
        traits.append("measured")
    if logical:
        traits.append("boolean")
    return of_one_kind(len(known), forms, first, traits)


def first_example(series: pl.Series, part: int) -> Example:
    """Return the first cell that is not null."""
    row = int(series.is_not_null().arg_max() or 0) if series.has_nulls() else 0
    if series.dtype.is_temporal():  # Python's own dates have a narrower range
        return Example(part, row, str(series.slice(row, 1).to_numpy()[0]))
    return Example(part, row, str(series[row]))
