"""The evidence in a polars column: of text, of times, or of numbers that have gaps."""

import re
from collections import Counter

import numpy as np
import polars as pl

from honestfit.arrays import Bools
from honestfit.tables import limits
from honestfit.tables.cells import Cells, as_series, holds_truths
from honestfit.tables.columns import Kind
from honestfit.tables.inference.evidence import (
    FORMS,
    MAX_SPELLINGS,
    Cell,
    Evidence,
    of_numbers,
    of_one_kind,
    of_words,
)
from honestfit.tables.values import clocks, dates, numerals
from honestfit.tables.values.convert import is_text, tidy
from honestfit.tables.values.reading import Missing
from honestfit.tables.values.words import (
    DATE_FORMS,
    DATE_ORDERS,
    FEW_WORDS,
    GROUPING,
    MARKERS,
    TOTAL_LABEL,
    is_plain_word,
)

_DECIMAL = re.compile(r"-?[0-9]+([.,])(?![0-9]{3}$)0*[1-9][0-9]*")


def gather(cells: Cells, part: int, missing: Missing, wanted: Kind | None) -> Evidence:
    """Collect the evidence in one column of part number `part`."""
    if isinstance(cells, np.ndarray) and wanted != "date":
        return of_numbers(cells, part, missing, holds_truths(cells))
    return _of_series(as_series(cells), part, missing, wanted)


def _of_series(series: pl.Series, part: int, missing: Missing, wanted: Kind | None) -> Evidence:
    expect_dates = wanted == "date"
    if expect_dates and series.dtype.is_numeric():
        series = series.cast(pl.Float64).fill_nan(None).cast(pl.String)
    if is_text(series):
        quick = _plain_words(series, part, missing)
        if not quick and wanted != "category":
            quick = _plain_decimals(series, part, missing)
        return quick or _Text(series, part, missing).evidence(expect_dates)
    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        native = dtype == pl.Int64 or dtype.is_float()
        values = (series if native else series.cast(pl.Float64)).to_numpy()
        return of_numbers(values, part, missing, dtype == pl.Boolean)
    if not dtype.is_temporal():
        return Evidence(signs={"unreadable": Cell(part, 0, str(dtype))})
    if not (filled := len(series) - series.null_count()):
        return Evidence()
    first = _first_cell(series, part)
    if dtype == pl.Duration:
        return of_one_kind(filled, (".", ",", "either"), first, ["duration"])
    return of_one_kind(filled, ["clock"] if dtype == pl.Time else DATE_ORDERS, first)


def _plain_words(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    if text.dtype != pl.String or not all(map(is_plain_word, text.head(8).to_list())):
        return None
    counts = text.alias("word").rechunk().value_counts()
    if counts.height > FEW_WORDS:
        return None
    spellings = Counter({word: count for word, count in counts.iter_rows() if word is not None})
    if not all(is_plain_word(word) and word not in missing.texts for word in spellings):
        return None
    return of_words(spellings, _first_cell(text, part)) if spellings else Evidence()


def _plain_decimals(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    """Bare decimals need no slow test, once the first few have proved what their mark is."""
    if text.dtype != pl.String or missing.texts:
        return None
    for row, cell in enumerate(text.head(32).to_list()):
        if cell and (proof := _DECIMAL.fullmatch(cell)):
            mark, shown = proof[1], Cell(part, row, cell)
            if not text.str.contains(f"^-?[0-9]{{1,30}}(?:[{mark}][0-9]{{1,30}})?$").all():
                return None
            filled = len(text) - text.null_count()
            misfits = dict.fromkeys((*DATE_FORMS, "clock", "truth"), _first_cell(text, part))
            misfits[GROUPING[mark]] = shown
            fits, signs = (
                Counter({mark: filled, "either": filled}),
                {"measured": shown, "plain": shown},
            )
            return Evidence(filled, fits, misfits, signs, spellings=None)
    return None


def _first_cell(series: pl.Series, part: int) -> Cell:
    row = int(series.is_not_null().arg_max() or 0) if series.has_nulls() else 0
    if series.dtype.is_temporal():  # Python's own dates have a narrower range
        return Cell(part, row, str(series.slice(row, 1).to_numpy()[0]))
    return Cell(part, row, str(series[row]))


class _Text:
    """Looks at each distinct spelling once."""

    def __init__(self, series: pl.Series, part: int, missing: Missing) -> None:
        self.declared = series.dtype in (pl.Categorical, pl.Enum)
        self.part, self.found = part, Evidence()
        if isinstance(series.dtype, pl.Enum):
            self.found.order = tuple(series.dtype.categories)
        series = series.cast(pl.String).rechunk()
        # All three are in the order of first appearance.
        self.rows = series.arg_unique().to_numpy()
        self.counts = series.unique_counts().to_numpy()
        self.text = tidy(series.gather(self.rows), missing)

    def evidence(self, expect_dates: bool) -> Evidence:
        found = self.found
        if self.declared:
            found.signs["declared"] = Cell(self.part, 0, "")
        self._keep(self.text.is_not_null().to_numpy())
        self._sign("too long", self.text.str.len_bytes() > limits.MAX_CELL_BYTES)
        if len(self.text) > MAX_SPELLINGS:
            found.spellings = None
        elif found.spellings is not None:
            for spelling, count in zip(self.text.to_list(), self.counts.tolist(), strict=True):
                found.spellings[spelling] += count
        marked = self.text.str.to_lowercase().is_in(list(MARKERS)).to_numpy()
        if marked.any():
            found.markers = set(self.text.filter(marked))
            self._keep(~marked)
        found.filled = int(self.counts.sum())
        if found.filled:
            found.misfits = dict.fromkeys(FORMS, self._cell(0))
            found.count_truths(self._cell(0))
            self._sign("total", self.text.str.contains(TOTAL_LABEL))
            if self.text.str.contains(r"\d|(?i:^[+-]?inf)").any():
                all_numbers = self._numbers()
                if expect_dates or not all_numbers:
                    self._dates(dates.spell_out(self.text) if expect_dates else self.text)
        return found

    def _numbers(self) -> bool:
        bare = numerals.bare(self.text)
        fits = {mark: bare.str.contains(numerals.pattern(mark)) for mark in GROUPING}
        numeric = fits["."] | fits[","]
        if not numeric.any():
            return False
        self._fit("either", numeric)
        for mark, other in GROUPING.items():
            self._fit(mark, fits[mark])
            self._sign(f"unsure {mark}", bare.str.contains(numerals.EITHER_WAY[mark]))
            self._sign(f"grouped {mark}", fits[mark] & bare.str.contains(f"[{other} ']"))
        code = bare.str.contains(r"^(?:1?[0-9]|20)(?:[.,]0)?$")
        self._sign("measured", numeric & ~code)
        plain = bare == self.text
        self._sign("plain", numeric & plain & bare.str.contains("[1-9]"))
        if not plain.all():
            self._sign("percent", numeric & numerals.is_percent(self.text))
            self._sign("brackets", numeric & self.text.str.contains(r"\(|-$"))
            symbols = self.text.str.extract(f"({numerals.CURRENCY})")
            for symbol in symbols.filter(numeric).drop_nulls().unique(maintain_order=True):
                self._sign(f"currency {symbol}", numeric & (symbols == symbol))
        return bool(numeric.all())

    def _dates(self, text: pl.Series) -> None:
        hours = clocks.parse(text)
        self._fit("clock", ~np.isnan(hours))
        if self.found.fits["clock"]:
            self._sign("over a day", hours > 24)
            self._sign("minutes", text.str.contains(clocks.PAST_24_IN_TWO_FIELDS))
            self._sign("hours", text.str.contains(clocks.FEW_HOURS_IN_THREE_FIELDS))
        self._fit("two years", ~np.isnan(dates.parse_two_years(text)))
        if (found := dates.parse(text)) is None:
            return
        for order, days in found.days.items():
            self._fit(order, ~np.isnan(days))
            years = found.short_years[order]
            self.found.short_years.update((order, int(y)) for y in np.unique(years[years >= 0]))
        self._sign("period", found.periods)
        differs = {
            order: np.abs(days - found.days["dmy"]) > 0 for order, days in found.days.items()
        }
        self._sign("maybe mdy", differs["mdy"] & ~found.dotted)
        self._sign("maybe ymd", differs["ymd"] & found.maybe_year_first)
        one_only = np.isnan(found.days["dmy"]) != np.isnan(found.days["mdy"])
        self._sign("day and month", one_only | differs["mdy"])
        self._sign("ordered", np.isnan(sum(found.days.values())) | differs["mdy"])

    def _keep(self, kept: Bools) -> None:
        if not kept.all():
            self.text = self.text.filter(kept)
            self.rows, self.counts = self.rows[kept], self.counts[kept]

    def _cell(self, index: int) -> Cell:
        return Cell(self.part, int(self.rows[index]), self.text[index][:200])

    def _fit(self, form: str, fits: pl.Series | Bools) -> None:
        flags = fits if isinstance(fits, np.ndarray) else fits.to_numpy()
        self.found.fits[form] = int(self.counts[flags].sum())
        if flags.all():
            self.found.misfits.pop(form, None)
        else:
            self.found.misfits[form] = self._cell(int(flags.argmin()))

    def _sign(self, trait: str, shown: pl.Series | Bools) -> None:
        flags = shown if isinstance(shown, np.ndarray) else shown.fill_null(False).to_numpy()
        if flags.any():
            self.found.signs[trait] = self._cell(int(flags.argmax()))
