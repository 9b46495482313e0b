"""Times of day and durations as people write them. Both are read as hours."""

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats

CLOCK = (
    r"(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})(?:[:.](?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s?(?P<half>[ap]m)?"
)
_SIXTY = r"[0-5][0-9]"
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_MINUTES = rf"^(?P<minus>-)?(?P<minute>[0-9]{{1,3}}):(?P<second>{_SIXTY}"
_DURATIONS = [
    # 36:15:00, and "1 days 12:15:00" as pandas and Python write it
    rf"^(?:(?P<day>-?[0-9]+) days?,? \+?|(?P<minus>-))?(?P<hour>[0-9]{{1,6}}):(?P<minute>{_SIXTY})"
    rf"(?::(?P<second>{_SIXTY}(?:\.[0-9]+)?))?$",
    # pandas leaves out the time if every value is a whole number of days
    r"^(?P<minus>-)?(?P<day>[0-9]+) days?$",
    # 1:23.45, a lap time
    rf"{_MINUTES}\.[0-9]+)$",
    # P1DT12H15M, from ISO 8601
    rf"^(?P<minus>-)?p(?:(?P<day>{_AMOUNT})d)?t(?:(?P<hour>{_AMOUNT})h)?"
    rf"(?:(?P<minute>{_AMOUNT})m)?(?:(?P<second>{_AMOUNT})s)?$",
]
_HOURS_IN = {"day": 24, "hour": 1, "minute": 1 / 60, "second": 1 / 3600}

# Race results write 59:30 beside 1:02:10, where two fields are minutes and seconds.
PAST_24_IN_TWO_FIELDS = r"^(?:2[5-9]|[3-5][0-9]):[0-9]{2}$"
FEW_HOURS_IN_THREE_FIELDS = r"^0?[0-9]:[0-9]{2}:[0-9]{2}"


def parse(text: pl.Series, stopwatch: bool = False) -> Floats:
    """Return hours, or NaN. 18.00 is a number, but 18.00.00 and 18:00 are times.

    With `stopwatch`, 18:00 is 18 minutes.
    """
    text = text.str.to_lowercase()
    hours = np.full(len(text), np.nan)
    timelike = flags(text.str.contains(r":|\..*\.|m$| days?$|^-?p[0-9.d]*t[0-9]"))
    if not timelike.any():
        return hours
    for pattern in [rf"{_MINUTES})$", *_DURATIONS] if stopwatch else _DURATIONS:
        if (rows := timelike & np.isnan(hours) & flags(text.str.contains(pattern))).any():
            hours[rows] = _duration(fields(text.filter(rows), pattern))
    if (rows := timelike & np.isnan(hours) & flags(text.str.contains(rf"^{CLOCK}$"))).any():
        hours[rows] = since_midnight(fields(text.filter(rows), rf"^{CLOCK}$"))
    return hours


def since_midnight(found: pl.DataFrame) -> Floats:
    """Return the hours that the fields of `CLOCK` stand for, or NaN if no day has that time."""
    hour, minute, second = (numbers(found[key], 0) for key in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    afternoon = 12 * flags(found["half"] == "pm")
    hour = np.where(flags(found["half"].is_not_null()), hour % 12 + afternoon, hour)
    return np.where(valid, hour + minute / 60 + second / 3600, np.nan)


def _duration(found: pl.DataFrame) -> Floats:
    hours = np.zeros(found.height)
    for unit, length in _HOURS_IN.items():
        if unit in found.columns:
            hours += length * numbers(found[unit], 0)
    return np.where(flags(found["minus"].is_not_null()), -hours, hours)


def fields(text: pl.Series, pattern: str) -> pl.DataFrame:
    """Return one column for each named group of the pattern."""
    return text.str.extract_groups(pattern).struct.unnest()


def flags(series: pl.Series) -> Bools:
    return series.fill_null(False).to_numpy()


def numbers(text: pl.Series, otherwise: float) -> Floats:
    return text.cast(pl.Float64, strict=False).fill_null(otherwise).to_numpy()
