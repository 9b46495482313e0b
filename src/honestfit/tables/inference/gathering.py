"""Gathering the evidence in one column of one part, whatever type it is stored in."""

import numpy as np
import polars as pl

from honestfit.arrays import Bools
from honestfit.tables import limits
from honestfit.tables.cells import Cells, as_series, holds_booleans
from honestfit.tables.columns import Kind
from honestfit.tables.inference.evidence import (
    FORMS,
    MAX_SPELLINGS,
    Evidence,
    Example,
    first_example,
    of_numbers,
    of_one_kind,
)
from honestfit.tables.inference.shortcuts import of_plain_decimals, of_plain_words
from honestfit.tables.values import clocks, dates, numerals
from honestfit.tables.values.convert import is_text, tidy
from honestfit.tables.values.patterns import as_mask
from honestfit.tables.values.reading import Missing
from honestfit.tables.values.words import (
    DATE_ORDERS,
    GROUPING,
    MARKERS,
    TOTAL_LABEL,
)


def gather(cells: Cells, part: int, missing: Missing, wanted: Kind | None) -> Evidence:
    """Collect the evidence in one column of part number `part`."""
    expect_dates = wanted == "date"
    if isinstance(cells, np.ndarray) and not expect_dates:
        return of_numbers(cells, part, missing, holds_booleans(cells))
    series = as_series(cells)
    if expect_dates and series.dtype.is_numeric():  # such as 20260304
        series = series.cast(pl.Float64).fill_nan(None).cast(pl.String)
    if is_text(series):
        quick = of_plain_words(series, part, missing)
        if not quick and wanted != "category":
            quick = of_plain_decimals(series, part, missing)
        return quick or _TextEvidence(series, part, missing).evidence(expect_dates)
    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        native = dtype == pl.Int64 or dtype.is_float()
        values = (series if native else series.cast(pl.Float64)).to_numpy()
        return of_numbers(values, part, missing, dtype == pl.Boolean)
    if not dtype.is_temporal():
        return Evidence(traits={"unreadable": Example(part, 0, str(dtype))})
    if not (filled := len(series) - series.null_count()):
        return Evidence()
    first = first_example(series, part)
    if dtype == pl.Duration:
        return of_one_kind(filled, (".", ",", "either"), first, ["duration"])
    return of_one_kind(filled, ["clock"] if dtype == pl.Time else DATE_ORDERS, first)


class _TextEvidence:
    """Gathers the evidence in a column of text, testing each distinct spelling once."""

    def __init__(self, series: pl.Series, part: int, missing: Missing) -> None:
        self.declared = series.dtype in (pl.Categorical, pl.Enum)
        self.part, self.found = part, Evidence()
        if isinstance(series.dtype, pl.Enum):
            self.found.order = tuple(series.dtype.categories)
        series = series.cast(pl.String).rechunk()
        # Each spelling's first row, its count and its text, in the order of first appearance.
        self.rows = series.arg_unique().to_numpy()
        self.counts = series.unique_counts().to_numpy()
        self.text = tidy(series.gather(self.rows), missing)

    def evidence(self, expect_dates: bool) -> Evidence:
        """Run every test. Numbers are tried as dates only if `expect_dates`."""
        found = self.found
        if self.declared:
            found.traits["declared"] = Example(self.part, 0, "")
        self._keep_only(self.text.is_not_null().to_numpy())
        self._note_trait("too long", self.text.str.len_bytes() > limits.MAX_CELL_BYTES)
        if len(self.text) > MAX_SPELLINGS:
            found.spellings = None
        elif found.spellings is not None:
            for spelling, count in zip(self.text.to_list(), self.counts.tolist(), strict=True):
                found.spellings[spelling] += count
        marked = self.text.str.to_lowercase().is_in(list(MARKERS)).to_numpy()
        if marked.any():
            found.markers = set(self.text.filter(marked))
            self._keep_only(~marked)
        found.filled = int(self.counts.sum())
        if found.filled:
            found.misfits = dict.fromkeys(FORMS, self._example(0))
            found.count_truths(self._example(0))
            self._note_trait("total", self.text.str.contains(TOTAL_LABEL))
            if self.text.str.contains(r"\d|(?i:^[+-]?inf)").any():
                all_numbers = self._numbers()
                if expect_dates or not all_numbers:
                    self._dates(dates.spell_out(self.text) if expect_dates else self.text)
        return found

    def _numbers(self) -> bool:
        """Record the evidence of numbers, and return whether every cell is one."""
        bare = numerals.bare(self.text)
        fits = {mark: bare.str.contains(numerals.pattern(mark)) for mark in GROUPING}
        numeric = fits["."] | fits[","]
        if not numeric.any():
            return False
        self._count_fits("either", numeric)
        for mark, other in GROUPING.items():
            self._count_fits(mark, fits[mark])
            self._note_trait(f"ambiguous {mark}", bare.str.contains(numerals.AMBIGUOUS[mark]))
            self._note_trait(f"grouped {mark}", fits[mark] & bare.str.contains(f"[{other} ']"))
        code = bare.str.contains(r"^(?:1?[0-9]|20)(?:[.,]0)?$")
        self._note_trait("measured", numeric & ~code)
        plain = bare == self.text
        self._note_trait("plain", numeric & plain & bare.str.contains("[1-9]"))
        if not plain.all():
            self._note_trait("percent", numeric & numerals.is_percent(self.text))
            self._note_trait("brackets", numeric & self.text.str.contains(r"\(|-$"))
            symbols = self.text.str.extract(f"({numerals.CURRENCY})")
            for symbol in symbols.filter(numeric).drop_nulls().unique(maintain_order=True):
                self._note_trait(f"currency {symbol}", numeric & (symbols == symbol))
        return bool(numeric.all())

    def _dates(self, text: pl.Series) -> None:
        """Record the evidence of times and of dates in each order."""
        hours = clocks.parse(text)
        self._count_fits("clock", ~np.isnan(hours))
        if self.found.fits["clock"]:
            self._note_trait("over a day", hours > 24)
            self._note_trait("minutes", text.str.contains(clocks.PAST_24_IN_TWO_FIELDS))
            self._note_trait("hours", text.str.contains(clocks.FEW_HOURS_IN_THREE_FIELDS))
        self._count_fits("two years", ~np.isnan(dates.parse_two_years(text)))
        if (found := dates.parse(text)) is None:
            return
        for order, days in found.days.items():
            self._count_fits(order, ~np.isnan(days))
            years = found.short_years[order]
            self.found.short_years.update((order, int(y)) for y in np.unique(years[years >= 0]))
        self._note_trait("period", found.periods)
        differs = {
            order: np.abs(days - found.days["dmy"]) > 0 for order, days in found.days.items()
        }
        self._note_trait("maybe mdy", differs["mdy"] & ~found.dotted)
        self._note_trait("maybe ymd", differs["ymd"] & found.maybe_year_first)
        one_only = np.isnan(found.days["dmy"]) != np.isnan(found.days["mdy"])
        self._note_trait("day and month", one_only | differs["mdy"])
        self._note_trait("ordered", np.isnan(sum(found.days.values())) | differs["mdy"])

    def _keep_only(self, kept: Bools) -> None:
        if not kept.all():
            self.text = self.text.filter(kept)
            self.rows, self.counts = self.rows[kept], self.counts[kept]

    def _example(self, index: int) -> Example:
        return Example(self.part, int(self.rows[index]), self.text[index][:200])

    def _count_fits(self, form: str, fits: pl.Series | Bools) -> None:
        """Count the cells that `form` can read, and keep the first that it cannot."""
        flags = fits if isinstance(fits, np.ndarray) else fits.to_numpy()
        self.found.fits[form] = int(self.counts[flags].sum())
        if flags.all():
            self.found.misfits.pop(form, None)
        else:
            self.found.misfits[form] = self._example(int(flags.argmin()))

    def _note_trait(self, trait: str, shown: pl.Series | Bools) -> None:
        """Keep the first cell that shows a trait, if any does."""
        flags = shown if isinstance(shown, np.ndarray) else as_mask(shown)
        if flags.any():
            self.found.traits[trait] = self._example(int(flags.argmax()))
