"""Converting a column of any type to numbers or labels, as its `Reading` says."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from honestfit.arrays import Bools, Floats, Ints
from honestfit.tables.columns import Labels
from honestfit.tables.values import clocks, dates, numerals
from honestfit.tables.values.levels import YES_OR_NO, number_label
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import DATE_FORMS, GROUPING, PADDING

_PER_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_NANOSECONDS_PER_HOUR = 3_600e9
_HUGE = (pl.Int128, pl.UInt128)  # numpy has no such types


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)


def tidy(cells: pl.Series, missing: Missing) -> pl.Series:
    """Return the text without padding, with accents in one spelling, and null for a gap."""
    text = cells.cast(pl.String).str.strip_chars(PADDING).str.normalize("NFC")
    gaps = text.is_in(["", *missing.texts]).fill_null(False)
    return text.set(gaps, None) if gaps.any() else text


def to_numbers(cells: pl.Series, reading: Reading) -> Floats:
    """Return the column as floats, with NaN for a gap and days since 1970 for a date."""
    if is_text(cells) or (reading.form in DATE_FORMS and cells.dtype.is_numeric()):
        values = _parse(tidy(cells, reading.missing), reading)
    elif cells.dtype.is_temporal():
        return _temporal_numbers(cells)
    else:
        values = (cells if cells.dtype.is_float() else cells.cast(pl.Float64)).to_numpy()
    if reading.missing.numbers and reading.form not in DATE_FORMS:
        values = np.where(reading.missing.among(values), np.nan, values)
    return values


def to_labels(cells: pl.Series, reading: Reading) -> Labels:
    """Return the column as labels. Numbers and dates are labelled by their values."""
    if cells.dtype.is_temporal():
        if cells.dtype in (pl.Date, pl.Datetime):
            return _date_labels(_temporal_numbers(cells))
        return number_labels(_temporal_numbers(cells), Missing())
    if cells.dtype.is_float():
        return number_labels(cells.to_numpy(), reading.missing)
    if cells.dtype == pl.Boolean or (cells.dtype.is_integer() and cells.dtype not in _HUGE):
        gaps = cells.is_null().to_numpy() if cells.has_nulls() else None
        return number_labels(cells.fill_null(strategy="zero").to_numpy(), reading.missing, gaps)
    spellings, codes = _factorise(cells.cast(pl.String))
    labels = _spelling_labels(spellings, reading)
    return Labels(np.append(labels.codes, -1)[codes], labels.names)


def number_labels(values: NDArray[Any], missing: Missing, gaps: Bools | None = None) -> Labels:
    """Label an array of numbers in ascending order.

    NaN, the declared `missing` values and the positions marked in `gaps` get the code -1.
    """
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


def _spelling_labels(spellings: pl.Series, reading: Reading) -> Labels:
    """Return the label of each distinct spelling. Several may have the same label, or none."""
    text = tidy(spellings, reading.missing)
    if reading.form in DATE_FORMS:
        return _date_labels(_parse(text, reading))
    if reading.form != "text":
        text = _number_texts(text, reading)
    if text.equals(spellings):
        return Labels(np.arange(len(text)), text.to_list())
    names, codes = _factorise(text)
    return Labels(codes, names.to_list())


def _factorise(text: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the distinct values, and each cell's position among them, or -1 for a null."""
    names = text.drop_nulls().unique(maintain_order=True)
    codes = text.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1)
    return names, codes.to_numpy()


def _parse(text: pl.Series, reading: Reading) -> Floats:
    """Return the numbers that tidy text stands for in the reading's form."""
    form = reading.form
    if form in GROUPING:
        return numerals.parse(text, form)
    if form == "truth":
        truth = text.str.to_lowercase()
        return truth.replace_strict(YES_OR_NO, default=None, return_dtype=pl.Float64).to_numpy()
    spellings, codes = _factorise(text)
    if form in ("clock", "stopwatch"):
        values = clocks.parse(spellings, stopwatch=form == "stopwatch")
    elif form == "two years":
        values = dates.parse_two_years(spellings)
    else:
        found = dates.parse(dates.spell_out(spellings), reading.century_from)
        values = found.days[form] if found else np.full(len(spellings), np.nan)
    return np.append(values, np.nan)[codes]


def _number_texts(text: pl.Series, reading: Reading) -> pl.Series:
    """Spell each number in one way. Whole numbers keep their digits, which a float may not hold."""
    values = to_numbers(text, reading)
    zeros = rf"(?:[{reading.form}]0*)?" if reading.form in GROUPING else ""
    digits = text.str.extract(rf"^\+?0*([1-9][0-9]*){zeros}$")
    negative = "-" + text.str.extract(rf"^-0*([1-9][0-9]*){zeros}$")
    labels = [
        None if math.isnan(value) else whole or number_label(value)
        for value, whole in zip(values.tolist(), digits.fill_null(negative).to_list(), strict=True)
    ]
    return pl.Series(labels, dtype=pl.String)


def _temporal_numbers(cells: pl.Series) -> Floats:
    """Return dates and durations as days, and times of day as hours."""
    dtype, unit = cells.dtype, 1.0
    if isinstance(dtype, pl.Datetime | pl.Duration):
        unit = _PER_DAY[dtype.time_unit]
    elif dtype == pl.Time:
        unit = _NANOSECONDS_PER_HOUR
    result: Floats = cells.to_physical().cast(pl.Float64).to_numpy() / unit
    return result


def _date_labels(days: Floats) -> Labels:
    """Label days since 1970 in ISO 8601, to the millisecond."""
    stamps = number_labels(np.round(days * _PER_DAY["ms"]), Missing())
    moments = np.array(stamps.names, dtype=np.int64).astype("datetime64[ms]")
    return Labels(stamps.codes, np.datetime_as_string(moments, unit="auto").tolist())
