"""Dates and times of day as people write them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats
from honestfit.tables.values.words import DATE_ORDERS, MONTHS

_CLOCK = (
    r"(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})(?:[:.](?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s?(?P<half>[ap]m)?"
)
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
_FIELD = r"[0-9]{1,4}|[a-z]{3,9}"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_FIELD})(?:st|nd|rd|th)?"
    rf"(?P<mark>[-/. ]) ?(?P<b>{_FIELD})(?:st|nd|rd|th)?[-/., ]+(?P<c>[0-9]{{1,4}})"
    rf"(?:(?:t|,? +){_CLOCK}{_ZONE})?$"
)
_MONTH_NUMBERS = {
    **{name[:length]: float(n) for n, name in enumerate(MONTHS, 1) for length in (3, None)},
    "sept": 9.0,
}
_CENTURY_PIVOT = 69  # as POSIX reads two-digit years


@dataclass(frozen=True, eq=False)
class Dates:
    days: dict[str, Floats]  # for each order, days since 1970, or NaN where it gives no date
    dotted: Bools  # 03.04.2026 is day first wherever it is used
    maybe_year_first: Bools  # 21-03-04 could be short for 2021-03-04


def spell_out(text: pl.Series) -> pl.Series:
    """20260304 as 2026-03-04. Only a column known to hold dates is read this way."""
    return text.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?$", "${1}-${2}-${3}")


def parse(text: pl.Series) -> Dates | None:
    """Read the text in every order. None if nothing in it has a date's shape."""
    text = (
        text.str.to_lowercase()
        .str.replace(r"^([0-9]{4})[-/]([0-9]{2})$", "${1}-${2}-01")
        .str.replace(r"^([a-z]{3,9})[ -]([0-9]{4})$", "1 ${1} ${2}")
    )
    if not text.str.contains(_DATE).any():
        return None
    found = text.str.extract_groups(_DATE).struct.unnest()
    a, b, c = (_number(found[key], np.nan) for key in "abc")
    month_a, month_b = _month(found["a"]), _month(found["b"])
    long_a, short_c = (found["a"].str.len_bytes() == 4), (found["c"].str.len_bytes() <= 2)
    year_a, year_c = _year(found["a"]), _year(found["c"])
    named_a, named_b = ~np.isnan(month_a), ~np.isnan(month_b)
    year_first = _days(year_a, np.fmax(b, month_b), np.where(_flags(short_c), c, np.nan))
    day_first = _days(year_c, np.fmax(b, month_b), a)
    month_first = _days(year_c, np.fmax(a, month_a), b)
    # A four-digit year in front, or a month's name, leaves no choice.
    fixed = [_flags(long_a) & ~named_a, named_a, named_b & ~_flags(short_c)]
    choices = [year_first, month_first, day_first]
    time = (_hours(found) - _zone_hours(found)) / 24
    free = {"dmy": day_first, "mdy": np.where(named_b, day_first, month_first), "ymd": year_first}
    return Dates(
        {order: np.select(fixed, choices, free[order]) + time for order in DATE_ORDERS},
        _flags(found["mark"] == "."),
        _flags((found["mark"] == "-") & short_c & ~long_a) & ~named_a & ~named_b,
    )


def parse_clock(text: pl.Series) -> Floats:
    """Hours since midnight, or NaN. 18.00 is a number, but 18.00.00 and 18:00 are times."""
    text = text.str.to_lowercase()
    shaped = _flags(text.str.contains(rf"^{_CLOCK}$") & text.str.contains(r":|\..*\.|m$"))
    if not shaped.any():
        return np.full(len(text), np.nan)
    return np.where(shaped, _hours(text.str.extract_groups(rf"^{_CLOCK}$").struct.unnest()), np.nan)


def _flags(series: pl.Series) -> Bools:
    return series.fill_null(False).to_numpy()


def _number(text: pl.Series, otherwise: float) -> Floats:
    return text.cast(pl.Float64, strict=False).fill_null(otherwise).to_numpy()


def _month(text: pl.Series) -> Floats:
    return text.replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Float64).to_numpy()


def _year(text: pl.Series) -> Floats:
    year, digits = _number(text, np.nan), text.str.len_bytes().to_numpy()
    century = np.where(year < _CENTURY_PIVOT, 2000, 1900)
    return np.select([digits == 4, digits == 2], [year, year + century], np.nan)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    valid = (year >= 1000) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    first, following = (
        (months + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for step in (0, 1)
    )
    return np.where(valid & (day <= following - first), first + day - 1, np.nan)


def _hours(found: pl.DataFrame) -> Floats:
    hour, minute, second = (_number(found[key], 0) for key in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    afternoon = 12 * _flags(found["half"] == "pm")
    hour = np.where(_flags(found["half"].is_not_null()), hour % 12 + afternoon, hour)
    return np.where(valid, hour + minute / 60 + second / 3600, np.nan)


def _zone_hours(found: pl.DataFrame) -> Floats:
    hours = _number(found["zone_hour"], 0) + _number(found["zone_minute"], 0) / 60
    return np.where(_flags(found["sign"] == "-"), -hours, hours)
