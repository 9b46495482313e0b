"""Dates as people write them, read as days since 1970."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats
from honestfit.tables.values import periods
from honestfit.tables.values.clocks import CLOCK, since_midnight
from honestfit.tables.values.patterns import as_floats, as_mask, named_groups
from honestfit.tables.values.words import DATE_ORDERS, MONTHS

_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
_FIELD = r"[0-9]{1,4}|[a-z]{3,9}"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<first>{_FIELD})(?:st|nd|rd|th)?"
    rf"(?P<mark>[-/. ]) ?(?P<middle>{_FIELD})(?:st|nd|rd|th)?[-/., ]+(?P<last>[0-9]{{1,4}})"
    rf"(?:(?:t|:|,? +){CLOCK}{_ZONE})?$"
)
_UNSPACED = r"^([0-9]{1,2})(" + "|".join(month[:3] for month in MONTHS) + r")([0-9]{2})"
_TWO_YEARS = r"^(?:fy ?)?(?P<first>[12][0-9]{3}) ?[-/–] ?(?P<second>[0-9]{2}|[12][0-9]{3})$"
_MONTH_NUMBERS = {
    **{name[:length]: float(n) for n, name in enumerate(MONTHS, 1) for length in (3, None)},
    "sept": 9.0,
}
POSIX_CENTURY = 1969  # as strptime reads two-digit years
_LATEST_YEAR = 2040  # tables are mostly about the past
_EXCEL_CENTURY = 1930  # as Excel reads two-digit years


@dataclass(frozen=True, eq=False)
class DateReadings:
    """Some text, read in each order of day, month and year."""

    days: dict[str, Floats]  # for each order, days since 1970, or NaN where it gives no date
    short_years: dict[str, Floats]  # for each order, the year if it has two digits, or NaN
    dotted: Bools  # 03.04.2026 is day first wherever it is used
    maybe_year_first: Bools  # 21-03-04 could be short for 2021-03-04
    periods: Bools  # such as 2010Q1, which is read as its first day


def spell_out(text: pl.Series) -> pl.Series:
    """Write 20260304 as 2026-03-04. Only a column known to hold dates is read this way."""
    return text.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?$", "${1}-${2}-${3}")


def parse(text: pl.Series, century_from: int = POSIX_CENTURY) -> DateReadings | None:
    """Read the text in every order, or return None if nothing in it has a date's shape.

    Two-digit years fall in the hundred years that start with `century_from`.
    """
    written = text.str.to_lowercase()
    text = periods.as_first_days(written)
    is_period = as_mask(text != written)
    text = text.str.replace(r"^([0-9]{4})[-/]([0-9]{2})$", "${1}-${2}-01")
    text = text.str.replace(_UNSPACED, "${1} ${2} ${3}")  # Stata and SAS write 04mar2026
    if not text.str.contains(_DATE).any():
        return None
    found = named_groups(text, _DATE)
    first, middle, last = (as_floats(found[key], np.nan) for key in ("first", "middle", "last"))
    first_digits, last_digits = (found[key].str.len_bytes().to_numpy() for key in ("first", "last"))
    first_as_month, middle_as_month = _month(found["first"]), _month(found["middle"])
    first_is_name, middle_is_name = ~np.isnan(first_as_month), ~np.isnan(middle_as_month)
    time = (since_midnight(found) - _zone_hours(found)) / 24

    days, short_years = {}, {}
    for order in DATE_ORDERS:
        # A four-digit year in front, or a month's name, leaves no choice of order.
        by_order = (order == "ymd") & ~(middle_is_name & (last_digits > 2))
        year_first = ~first_is_name & ((first_digits == 4) | by_order)
        month_first = first_is_name | ((order == "mdy") & ~middle_is_name & ~year_first)
        year = np.where(year_first, first, last)
        year_digits = np.where(year_first, first_digits, last_digits)
        # A field is a number or a month's name, and fmax takes whichever is not NaN.
        month = np.where(
            month_first, np.fmax(first, first_as_month), np.fmax(middle, middle_as_month)
        )
        last_as_day = np.where(last_digits <= 2, last, np.nan)
        day = np.select([year_first, month_first], [last_as_day, middle], first)
        short_years[order] = np.where(year_digits == 2, year, np.nan)
        completed = century_from + (short_years[order] - century_from) % 100
        days[order] = _days(np.where(year_digits == 4, year, completed), month, day) + time
    dashed = as_mask(found["mark"] == "-") & (last_digits <= 2) & (first_digits != 4)
    maybe_year_first = dashed & ~first_is_name & ~middle_is_name
    dotted = as_mask(found["mark"] == ".")
    return DateReadings(days, short_years, dotted, maybe_year_first, is_period)


def parse_two_years(text: pl.Series) -> Floats:
    """Read seasons and school years, such as 2010-11 or 2010/2011, as their first 1 January."""
    found = named_groups(text.str.to_lowercase(), _TWO_YEARS)
    first, second = as_floats(found["first"], np.nan), as_floats(found["second"], np.nan)
    consecutive = (second == first + 1) | (second == (first + 1) % 100)
    return _days(np.where(consecutive, first, np.nan), np.ones(len(text)), np.ones(len(text)))


def century_of(short_years: Collection[int]) -> int:
    """Return the first of the hundred years in which these two-digit years lie closest together.

    The century starts in the middle of the longest run of years that do not occur. Years that then
    do not cross 2000 are put in the 2000s, unless that would take them past `_LATEST_YEAR`.
    """
    years = sorted(short_years)
    if len(years) == 100:
        return _EXCEL_CENTURY
    steps = np.diff(years, prepend=years[-1] - 100)
    start = int(np.argmax(steps))
    recent = start == 0 and 2000 + years[-1] <= _LATEST_YEAR
    return (2000 if recent else 1900) + years[start] - int(steps[start]) // 2


def _month(text: pl.Series) -> Floats:
    """Return the number of each month's name, or NaN."""
    return text.replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Float64).to_numpy()


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Return days since 1970, or NaN where the calendar has no such date."""
    valid = (year >= 1000) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    first, following = (
        (months + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for step in (0, 1)
    )
    return np.where(valid & (day <= following - first), first + day - 1, np.nan)


def _zone_hours(found: pl.DataFrame) -> Floats:
    """Return the hours by which each time zone is ahead of UTC."""
    hours = as_floats(found["zone_hour"], 0) + as_floats(found["zone_minute"], 0) / 60
    return np.where(as_mask(found["sign"] == "-"), -hours, hours)
