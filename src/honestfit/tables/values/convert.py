"""From a polars column of any type to numbers or labels, by a `Reading`."""

import numpy as np
import polars as pl

from honestfit.arrays import Floats, Ints
from honestfit.tables.columns import Labels
from honestfit.tables.values import clocks, dates, numerals
from honestfit.tables.values.levels import YES_OR_NO, number_label
from honestfit.tables.values.reading import Missing, Reading, number_labels
from honestfit.tables.values.words import DATE_FORMS, FEW_WORDS, GROUPING, PADDING

_PER_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_NANOSECONDS_PER_HOUR = 3_600e9
_HUGE = (pl.Int128, pl.UInt128)  # numpy has no such types


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)


def tidy(cells: pl.Series, missing: Missing) -> pl.Series:
    """Text without padding, with accents in one spelling, and null for a gap."""
    text = cells.cast(pl.String).str.strip_chars(PADDING).str.normalize("NFC")
    gaps = text.is_in(["", *missing.texts]).fill_null(False)
    return text.set(gaps, None) if gaps.any() else text


def to_numbers(cells: pl.Series, reading: Reading) -> Floats:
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
    if reading.form == "text" and len(spellings) <= FEW_WORDS:
        names = spellings.to_list()
        clean = all(name.isascii() and name == name.strip(PADDING) for name in names)
        if clean and {"", *reading.missing.texts}.isdisjoint(names):
            return Labels(codes, names)
    text = tidy(spellings, reading.missing)
    if reading.form in DATE_FORMS:
        labels = _date_labels(_parse(text, reading))
    else:
        if reading.form != "text":
            text = _number_texts(text, reading)
        if text.equals(spellings):
            return Labels(codes, spellings.to_list())
        distinct, recoded = _factorise(text)
        labels = Labels(recoded, distinct.to_list())
    return Labels(np.append(labels.codes, -1)[codes], labels.names)


def _factorise(text: pl.Series) -> tuple[pl.Series, Ints]:
    names = text.drop_nulls().unique(maintain_order=True)
    codes = text.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1)
    return names, codes.to_numpy()


def _parse(text: pl.Series, reading: Reading) -> Floats:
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
    """Whole numbers keep their own digits, since a float cannot hold a 19-digit id."""
    values = to_numbers(text, reading)
    zeros = rf"(?:[{reading.form}]0*)?" if reading.form in GROUPING else ""
    digits = text.str.extract(rf"^\+?0*([1-9][0-9]*){zeros}$")
    negative = "-" + text.str.extract(rf"^-0*([1-9][0-9]*){zeros}$")
    labels = [
        None if value != value else whole or number_label(value)
        for value, whole in zip(values.tolist(), digits.fill_null(negative).to_list(), strict=True)
    ]
    return pl.Series(labels, dtype=pl.String)


def _temporal_numbers(cells: pl.Series) -> Floats:
    """Days, or hours for a time of day."""
    dtype, unit = cells.dtype, 1.0
    if isinstance(dtype, pl.Datetime | pl.Duration):
        unit = _PER_DAY[dtype.time_unit]
    elif dtype == pl.Time:
        unit = _NANOSECONDS_PER_HOUR
    result: Floats = cells.to_physical().cast(pl.Float64).to_numpy() / unit
    return result


def _date_labels(days: Floats) -> Labels:
    stamps = number_labels(np.round(days * _PER_DAY["ms"]), Missing())
    moments = np.array(stamps.names, dtype=np.int64).astype("datetime64[ms]")
    return Labels(stamps.codes, np.datetime_as_string(moments, unit="auto").tolist())
