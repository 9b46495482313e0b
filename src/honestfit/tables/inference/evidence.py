"""What a column's cells could be. Evidence from parts merges, so every route decides alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from honestfit.tables.values.levels import BOOLEANS, YES_OR_NO, number_label
from honestfit.tables.values.reading import Missing
from honestfit.tables.values.words import DATE_FORMS

# The forms of `Reading`, and "either" for a number with either decimal mark.
FORMS = (".", ",", "either", *DATE_FORMS, "clock", "truth")
MAX_SPELLINGS = 5_000
_LARGEST_CODE = 20


class Cell(NamedTuple):
    part: int
    row: int
    text: str


@dataclass
class Evidence:
    """Counts and examples of how a column's cells could be read."""

    filled: int = 0  # cells that are neither blank nor a usual marker of a gap
    fits: Counter[str] = field(default_factory=Counter)  # filled cells that each form can read
    misfits: dict[str, Cell] = field(default_factory=dict)  # the first that each cannot
    signs: dict[str, Cell] = field(default_factory=dict)  # the first to show each trait
    markers: set[str] = field(default_factory=set)
    spellings: Counter[str] | None = field(default_factory=Counter)  # None once there are too many
    order: tuple[str, ...] = ()  # declared by the first part's type
    short_years: set[tuple[str, int]] = field(default_factory=set)  # two-digit years, by order

    def add(self, later: "Evidence") -> None:
        self.filled += later.filled
        self.fits.update(later.fits)
        self.misfits = later.misfits | self.misfits
        self.signs = later.signs | self.signs
        self.markers |= later.markers
        self.short_years |= later.short_years
        if self.spellings is not None and later.spellings is not None:
            self.spellings.update(later.spellings)
        if later.spellings is None or len(self.spellings or ()) > MAX_SPELLINGS:
            self.spellings = None

    def count_truths(self, first: Cell) -> None:
        """A column with too many spellings to count is not one of yes and no."""
        lower = [(word.lower(), count) for word, count in (self.spellings or {}).items()]
        self.fits["truth"] = sum(count for word, count in lower if word in YES_OR_NO)
        if any(word in BOOLEANS or word == "t" for word, _ in lower):
            self.signs["boolean"] = first

    def all_fit(self, form: str) -> bool:
        return self.fits[form] == self.filled


def of_one_kind(
    filled: int, forms: Sequence[str], first: Cell, signs: Sequence[str] = ()
) -> Evidence:
    """Return the evidence of cells that all fit these forms, and no others."""
    misfits = {form: first for form in FORMS if form not in forms}
    fits = Counter(dict.fromkeys(forms, filled))
    return Evidence(filled, fits, misfits, dict.fromkeys(signs, first))


def of_words(spellings: Counter[str], first: Cell) -> Evidence:
    """Return the evidence of a few plain words, which need none of the slower tests."""
    found = of_one_kind(spellings.total(), (), first)
    found.spellings = spellings
    found.count_truths(first)
    return found


def of_numbers(values: NDArray[Any], part: int, missing: Missing, logical: bool) -> Evidence:
    row, known = 0, values
    if (gaps := np.isnan(values) | missing.among(values)).any():
        row, known = int(np.argmin(gaps)), values[~gaps]
    if not len(known):
        return Evidence()
    first = Cell(part, row, number_label(known[0].item()))
    # The first value often shows that a column has fractions, which spares a look at them all.
    if known.dtype.kind == "f" and (
        known[0] != np.floor(known[0]) or (known != known.round()).any()
    ):
        return of_one_kind(len(known), (".", "either"), first, ("measured", "plain"))
    low, high = float(known.min()), float(known.max())
    signs = ["plain"] * bool(low or high) + ["measured"] * (low < 0 or high > _LARGEST_CODE)
    forms = [".", ",", "either"] + ["truth"] * (low >= 0 and high <= 1)
    return of_one_kind(len(known), forms, first, signs + ["boolean"] * logical)
