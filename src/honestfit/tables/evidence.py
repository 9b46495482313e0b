"""What a column's cells could be. Evidence from parts merges, so every route decides alike."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from honestfit.arrays import Bools
from honestfit.tables import dates, limits, numerals
from honestfit.tables.convert import is_text, tidy
from honestfit.tables.levels import BOOLEANS, YES_OR_NO
from honestfit.tables.parts import Cells
from honestfit.tables.reading import Missing
from honestfit.tables.words import MARKERS

# The forms of `Reading`, and "either" for a number with either decimal mark.
FORMS = (".", ",", "either", *dates.ORDERS, "clock", "truth")
_MAX_SPELLINGS = 5_000
_LARGEST_CODE = 20
_FEW = 200
# Any date that starts with a letter has a digit, and a separator right after its first word.
_WORDS = re.compile(
    r"[A-Za-z](?:[A-Za-z _-]{0,99}[A-Za-z])?|[A-Za-z]{1,50}[0-9_][A-Za-z0-9_]{0,50}"
)
_DECIMAL = re.compile(r"-?[0-9]+([.,])(?![0-9]{3}$)0*[1-9][0-9]*")
_SPECIAL = {*MARKERS, *YES_OR_NO, "inf", "infinity"}


class Cell(NamedTuple):
    part: int
    row: int
    text: str


@dataclass
class Evidence:
    filled: int = 0  # cells that are neither blank nor a usual marker of a gap
    fits: Counter[str] = field(default_factory=Counter)  # filled cells that each form can read
    misfits: dict[str, Cell] = field(default_factory=dict)  # the first that each cannot
    signs: dict[str, Cell] = field(default_factory=dict)  # the first to show each trait
    markers: set[str] = field(default_factory=set)
    spellings: Counter[str] | None = field(default_factory=Counter)  # None once there are too many
    order: tuple[str, ...] = ()  # declared by the first part's type

    def add(self, later: "Evidence") -> None:
        self.filled += later.filled
        self.fits.update(later.fits)
        self.misfits = later.misfits | self.misfits
        self.signs = later.signs | self.signs
        self.markers |= later.markers
        if self.spellings is not None and later.spellings is not None:
            self.spellings.update(later.spellings)
        if later.spellings is None or len(self.spellings or ()) > _MAX_SPELLINGS:
            self.spellings = None

    def all_fit(self, form: str) -> bool:
        return self.fits[form] == self.filled


def gather(cells: Cells, part: int, missing: Missing, expect_dates: bool) -> Evidence:
    series = pl.Series(cells.astype(float)) if isinstance(cells, np.ndarray) else cells
    if expect_dates and series.dtype.is_numeric():
        series = series.cast(pl.Float64).fill_nan(None).cast(pl.String)
    if is_text(series):
        quick = _plain_words(series, part, missing) or _plain_decimals(series, part, missing)
        return quick or _Text(series, part, missing).evidence(expect_dates)
    dtype = series.dtype
    if not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Boolean):
        return Evidence(signs={"unreadable": Cell(part, 0, str(dtype))})
    if dtype.is_float() and np.isnan(float(series.sum())):
        series = series.fill_nan(None)
    if missing.numbers and dtype.is_numeric():
        series = series.set(series.cast(pl.Float64).is_in(missing.numbers).fill_null(False), None)
    filled = len(series) - series.null_count()
    if not filled:
        return Evidence()
    first = _first_cell(series, part)
    signs: dict[str, Cell]
    if dtype in (pl.Date, pl.Datetime):
        forms, signs = list(dates.ORDERS), {}
    elif dtype.is_temporal():
        forms, signs = (
            (["clock"], {}) if dtype == pl.Time else ([".", ",", "either"], {"duration": first})
        )
    else:
        forms, signs = _number_traits(series, first)
    misfits = {form: first for form in FORMS if form not in forms}
    return Evidence(filled, Counter(dict.fromkeys(forms, filled)), misfits, signs)


def _number_traits(series: pl.Series, first: Cell) -> tuple[list[str], dict[str, Cell]]:
    """The first value often shows that a column has fractions, which spares a look at them all."""
    if series.dtype.is_float() and not (
        float(first.text).is_integer() and (series == series.floor()).all()
    ):
        return [".", "either"], {"measured": first, "plain": first}
    low, high = (cast("float", end) for end in (series.min(), series.max()))
    signs = {"plain": first} if low or high else {}
    if low < 0 or high > _LARGEST_CODE:
        signs["measured"] = first
    return [".", ",", "either", *(["truth"] if low >= 0 and high <= 1 else [])], signs


def _plain_words(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    """Most category columns hold a few ordinary words, which need none of the slower tests."""

    def plain(word: str | None) -> bool:
        return word is None or bool(
            _WORDS.fullmatch(word) and word.lower() not in _SPECIAL and word not in missing.texts
        )

    if text.dtype != pl.String or not all(map(plain, text.head(8).to_list())):
        return None
    counts = text.alias("word").rechunk().value_counts()
    if counts.height > _FEW or not all(map(plain, counts["word"].to_list())):
        return None
    spellings = Counter({word: count for word, count in counts.iter_rows() if word})
    misfits = dict.fromkeys(FORMS, _first_cell(text, part)) if spellings else {}
    return Evidence(spellings.total(), misfits=misfits, spellings=spellings)


def _plain_decimals(text: pl.Series, part: int, missing: Missing) -> Evidence | None:
    """Nor do bare decimals, once the first few have proved what their mark is."""
    if text.dtype != pl.String or missing.texts:
        return None
    for row, cell in enumerate(text.head(32).to_list()):
        if cell and (proof := _DECIMAL.fullmatch(cell)):
            mark, shown = proof[1], Cell(part, row, cell)
            if not text.str.contains(f"^-?[0-9]{{1,30}}(?:[{mark}][0-9]{{1,30}})?$").all():
                return None
            filled = len(text) - text.null_count()
            misfits = dict.fromkeys((*dates.ORDERS, "clock", "truth"), _first_cell(text, part))
            misfits[numerals.GROUPING[mark]] = shown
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
        if len(self.text) > _MAX_SPELLINGS:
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
            self._truths()
            if self.text.str.contains(r"\d|(?i:^[+-]?inf)").any():
                all_numbers = self._numbers()
                if expect_dates or not all_numbers:
                    self._dates(dates.spell_out(self.text) if expect_dates else self.text)
        return found

    def _truths(self) -> None:
        lower = self.text.str.to_lowercase()
        truths = lower.is_in(list(YES_OR_NO))
        if truths.any():
            self._fit("truth", truths)
            self._sign("boolean", lower.is_in([*BOOLEANS, "t"]))

    def _numbers(self) -> bool:
        bare = numerals.bare(self.text)
        fits = {mark: bare.str.contains(numerals.pattern(mark)) for mark in numerals.GROUPING}
        numeric = fits["."] | fits[","]
        if not numeric.any():
            return False
        self._fit("either", numeric)
        for mark, other in numerals.GROUPING.items():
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
        self._fit("clock", ~np.isnan(dates.parse_clock(text)))
        if (found := dates.parse(text)) is None:
            return
        for order, days in found.days.items():
            self._fit(order, ~np.isnan(days))
        differs = {
            order: np.abs(days - found.days["dmy"]) > 0 for order, days in found.days.items()
        }
        self._sign("maybe mdy", differs["mdy"] & ~found.dotted)
        self._sign("maybe ymd", differs["ymd"] & found.maybe_year_first)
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
